--TEST--
Without hooks, xhprof_enable() warns and sampling works
--INI--
xhprof.hooks=none
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

function wait()
{
    usleep(30_000);
}
xhprof_enable();
var_dump(xhprof_disable());
xhprof_sample_enable();
wait();
var_dump(count(preg_grep('/^main\(\)==>wait/', xhprof_sample_disable())) >= 20);
?>
--EXPECTF--
Warning: xhprof_enable(): cannot see calls: the hooks are "none" because xhprof.hooks asks for it; only sampling works in %s
NULL
bool(true)
