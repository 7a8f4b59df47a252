--TEST--
Sampling never makes a coroutine give way, and each sample is one coroutine's own stack
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

beside_swoole('
    $balance = 0;
    function deposit() { global $balance; $old = $balance; spin(3_000_000); $balance = $old + 1; }
    function even() { pause(1); deposit(); }
    function odd() { pause(2); deposit(); }
    xhprof_sample_enable();
    together(function () { for ($i = 0; $i < 10; $i++) { start("even"); start("odd"); } });
    $stacks = array_unique(preg_grep("/spin$/", xhprof_sample_disable()));
    sort($stacks);
    echo $balance, "\n", implode("\n", $stacks), "\n";
', ['xhprof.sampling_interval=500']);
?>
--EXPECT--
20
main()==>even==>deposit==>spin
main()==>odd==>deposit==>spin
ended
status 0
