--TEST--
Recursion in a coroutine goes as deep as without the profiler, whatever its stack's size
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

beside_swoole('
    function down(int $n): int { return $n === 0 ? (int) pause(2) : 1 + down($n - 1); }
    foreach ([2 << 20, 256 << 10] as $bytes) {
        (COROUTINE)::set(["c_stack_size" => $bytes]);
        xhprof_enable();
        together(function () {
            start(fn () => print down(60_000) . "\n");
            start(fn () => print down(60_000) . "\n");
        });
        echo xhprof_disable()["down@59999==>down@60000"]["ct"], "\n";
    }
', ['memory_limit=1G']);
?>
--EXPECT--
60000
60000
2
60000
60000
2
ended
status 0
