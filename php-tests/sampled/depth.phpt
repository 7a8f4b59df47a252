--TEST--
A depth keeps the innermost frames
--INI--
xhprof.sampling_interval=1000
xhprof.sampling_depth=2
--FILE--
<?php

require 'profile.php';

function nest(int $n)
{
    $n === 0 ? usleep(30_000) : nest($n - 1);
}
xhprof_sample_enable();
nest(3);
var_dump(in_array('nest@3==>usleep', xhprof_sample_disable(), true));
?>
--EXPECT--
bool(true)
