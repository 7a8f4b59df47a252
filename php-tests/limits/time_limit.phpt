--TEST--
The timer thread's CPU time does not count against max_execution_time, which still ends a runaway
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0' || getenv('TRAITS') === 'qemu') {
    exit('skip measures memory or CPU time');
}
if (PHP_ZTS) {
    exit('skip under ZTS the limit is on wall time');
}
?>
--FILE--
<?php

require 'processes.php';

$program = '
    require "profile.php";
    function own_time() { return (int) file_get_contents("/proc/thread-self/schedstat") / 1000; }
    [$own, $all] = [own_time(), cpu_time()];
    set_time_limit(1);
    while (own_time() - $own < 600_000) { spin(100_000); }
    while (cpu_time() - $all < 1_100_000 && own_time() - $own < 800_000) { usleep(1000); }
    echo "in time\n";
    spin(1 << 60);
';
foreach ([[], jit()] as $engine) {
    $settings = [...$engine, 'xhprof.sampling_interval=100', 'fatal_error_backtraces=0'];
    profile_of($program, $settings, 'sampled');
}
?>
--EXPECTF--
in time

Fatal error: Maximum execution time of 1 second exceeded in %s
in time

Fatal error: Maximum execution time of 1 second exceeded in %s
