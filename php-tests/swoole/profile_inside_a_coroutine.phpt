--TEST--
A profile can start and stop inside a coroutine, while others are suspended
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

beside_swoole('
    function other() { pause(10); leaf(); }
    function work() { pause(30); leaf(); }
    together(function () {
        start("other");
        start(function () {
            xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
            work();
            show(xhprof_disable());
        });
    });
');
?>
--EXPECT--
main()==>leaf 1
main()==>work 1
work==>leaf 1
work==>pause 1
ended
status 0
