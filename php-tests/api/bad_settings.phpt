--TEST--
A bad setting gets a warning, and the previous value stays
--FILE--
<?php

require 'processes.php';

ini_set('xhprof.sampling_interval', '500');
foreach (['0', '99', '-1', '1ms', ''] as $interval) {
    check("'$interval' is refused", @ini_set('xhprof.sampling_interval', $interval) === false);
}
ini_set('xhprof.sampling_depth', '0');
echo ini_get('xhprof.sampling_interval'), ' ', ini_get('xhprof.sampling_depth'), "\n";
$wrong = ['hooks=both', 'auto_start=on', 'auto_flags=16', 'auto_rate=0,5', 'auto_rate=2', 'auto_min_duration=-1', 'auto_max_size=big', 'trigger_key=abc'];
$right = ['auto_flags="CPU, memory"', 'auto_flags=6', 'auto_rate=1%', 'auto_min_duration=1.5s', 'auto_max_size=2G', 'auto_start=Off'];
foreach ([...$wrong, ...$right] as $setting) {
    echo ltrim(php([xhprof(), 'log_errors=0', "xhprof.$setting"], '-r', ''));
}
?>
--EXPECTF--
Warning: xhprof.sampling_depth must be a whole number of frames, at least 1 in %s
500 2147483647
Warning: xhprof.hooks must be auto, proxy, observer or none in %s
Warning: xhprof.auto_start must be off, hierarchical or sampled in %s
Warning: xhprof.auto_flags must be a list of no_builtins, cpu, memory and heap%s
Warning: xhprof.auto_rate must be a share from 0 to 1%s
Warning: xhprof.auto_rate must be a share from 0 to 1%s
Warning: xhprof.auto_min_duration must be a time in milliseconds%s
Warning: xhprof.auto_max_size must be a size in bytes%s
Warning: xhprof.trigger_key must be the public key%s
