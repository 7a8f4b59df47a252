--TEST--
There is one key per tick, on a multiple of the interval, and stacks are whole
--INI--
xhprof.sampling_interval=2000
--FILE--
<?php

require 'profile.php';

function nest(int $n)
{
    $n === 0 ? usleep(60_000) : nest($n - 1);
}
function open_before()
{
    xhprof_sample_enable();
    nest(1);
    return xhprof_sample_disable();
}
$start = microtime(true);
$samples = open_before();
$end = microtime(true);
$times = array_map(fn ($key) => (int) str_replace('.', '', $key), array_keys($samples));
var_dump(preg_grep('/^\d{10}\.\d{6}$/', array_keys($samples), PREG_GREP_INVERT));
var_dump($times === range($times[0], end($times), 2000), $times[0] % 2000);
var_dump($times[0] >= $start * 1e6 - 1, end($times) <= $end * 1e6 + 1, $end - $start >= 0.06);
var_dump(array_count_values($samples)['main()==>open_before==>nest==>nest@1==>usleep'] >= 25);
?>
--EXPECT--
array(0) {
}
bool(true)
int(0)
bool(true)
bool(true)
bool(true)
bool(true)
