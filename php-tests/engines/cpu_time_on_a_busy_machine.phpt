--TEST--
Time spent preempted is not counted as CPU time
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip valgrind changes where the time goes');
}
?>
--FILE--
<?php

require 'processes.php';

for ($rivals = 2 * (int) shell_exec('nproc'); $rivals > 0; $rivals--) {
    serve(php_command(['max_execution_time=5'], ['-r', 'while (true);']), '/dev/null');
}
$used = cpu_time();
xhprof_enable(XHPROF_FLAGS_CPU);
for ($i = 0; $i < 10_000; $i++) {
    spin(4000);
}
$ratio = xhprof_disable()['main()']['cpu'] / (cpu_time() - $used);
echo abs($ratio - 1) < 0.1 ? 'right' : "$ratio times the truth";
?>
--EXPECT--
right
