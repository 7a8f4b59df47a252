--TEST--
Asynchronous signals and the time limit still work
--EXTENSIONS--
pcntl
posix
--INI--
xhprof.sampling_interval=200
--FILE--
<?php

require 'profile.php';

pcntl_async_signals(true);
pcntl_signal(SIGUSR1, function () {
    echo "signal\n";
});
register_shutdown_function(fn () => var_dump(in_array('main()==>spin', xhprof_sample_disable(), true)));
xhprof_sample_enable();
posix_kill(getmypid(), SIGUSR1);
ini_set('hard_timeout', '0');
set_time_limit(1);
spin(1 << 60);
?>
--EXPECTF--
signal

Fatal error: Maximum execution time of 1 second exceeded%a
bool(true)
