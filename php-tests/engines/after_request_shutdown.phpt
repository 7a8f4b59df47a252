--TEST--
Code that runs after the request's shutdown cannot start a profile
--FILE--
<?php

require 'processes.php';

echo php([xhprof()], script('
    class Late {
        public $context;
        public function stream_open() { return true; }
        public function stream_close() { @xhprof_enable(); fwrite(fopen("php://stderr", "w"), json_encode(xhprof_disable())); }
    }
    stream_wrapper_register("late", "Late");
    Keeper::$stream = fopen("late://", "r");
    class Keeper { public static $stream; }
    xhprof_enable();
'));
?>
--EXPECT--
null
