--TEST--
A program that handles, blocks or waits for every signal gets none of ours, and is still sampled
--EXTENSIONS--
pcntl
--INI--
xhprof.sampling_interval=500
--FILE--
<?php

require 'profile.php';

xhprof_sample_enable();
// The highest ones belong to valgrind and qemu.
$signals = [SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGURG, SIGIO, ...range(SIGRTMIN + 1, SIGRTMAX - 2)];
pcntl_async_signals(true);
foreach ($signals as $signal) {
    pcntl_signal($signal, fn ($signal) => print "got $signal\n");
}
function while_handled()
{
    spin(5_000_000);
}
function while_blocked()
{
    spin(5_000_000);
}
while_handled();
pcntl_sigprocmask(SIG_BLOCK, $signals);
while_blocked();
var_dump(pcntl_sigtimedwait($signals, $info, 0, 1_000_000) > 0);
$samples = xhprof_sample_disable();
var_dump(in_array('main()==>while_handled==>spin', $samples, true), in_array('main()==>while_blocked==>spin', $samples, true));
?>
--EXPECT--
bool(false)
bool(true)
bool(true)
