--TEST--
A handler that the program dispatches itself does not run sooner
--EXTENSIONS--
pcntl
posix
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'profile.php';

pcntl_signal(SIGUSR1, function () {
    echo "handler\n";
});
xhprof_sample_enable();
posix_kill(getmypid(), SIGUSR1);
spin(2_000_000);
usleep(5000);
xhprof_sample_disable();
spin(10);
echo "job done\n";
pcntl_signal_dispatch();
?>
--EXPECT--
job done
handler
