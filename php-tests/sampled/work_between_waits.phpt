--TEST--
Work in turn with waits: no wait is cut short, and both get samples
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

xhprof_sample_enable();
for ($i = $cut = 0; $i < 1000; $i++) {
    spin(50_000);
    $cut += time_nanosleep(0, 200_000) !== true;
}
$counts = array_count_values(xhprof_sample_disable());
var_dump($cut, $counts['main()==>spin'] > 20, $counts['main()==>time_nanosleep'] > 20);
?>
--EXPECT--
int(0)
bool(true)
bool(true)
