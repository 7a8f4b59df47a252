--TEST--
Times agree with PHP's own clocks
--FILE--
<?php

require 'profile.php';

function wait()
{
    usleep(50_000);
}
[$outer_wall, $outer_cpu] = [hrtime(true), cpu_time()];
xhprof_enable(XHPROF_FLAGS_CPU);
[$inner_wall, $inner_cpu] = [hrtime(true), cpu_time()];
spin(2_000_000);
wait();
for ($i = 0; $i < 100_000; $i++) {
    leaf();
}
[$inner_wall, $inner_cpu] = [(hrtime(true) - $inner_wall) / 1000, cpu_time() - $inner_cpu];
$profile = xhprof_disable();
[$outer_wall, $outer_cpu] = [(hrtime(true) - $outer_wall) / 1000, cpu_time() - $outer_cpu];
check_shape($profile);
['wt' => $wall, 'cpu' => $cpu] = $profile['main()'];
check("wall time: $inner_wall <= $wall <= $outer_wall", $wall >= $inner_wall * 0.998 && $wall <= $outer_wall * 1.002);
check("CPU time: $inner_cpu <= $cpu <= $outer_cpu", $cpu >= $inner_cpu * 0.9 && $cpu <= $outer_cpu * 1.1);
var_dump($profile['main()==>wait']['wt'] - $profile['main()==>wait']['cpu'] >= 49_000);
?>
--EXPECT--
bool(true)
