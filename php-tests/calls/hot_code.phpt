--TEST--
Code that turns hot before or during a profile is counted in full
--FILE--
<?php

require 'profile.php';

function step(int $x): int
{
    return $x + abs($x);
}
function early(int $n): int
{
    for ($sum = 0; $n > 0; $n--) {
        $sum += step($n);
    } return $sum;
}
function late(int $n): int
{
    for ($sum = 0; $n > 0; $n--) {
        $sum -= step($n);
    } return $sum;
}
early(100_000);
xhprof_enable();
$sum = early(50_000) + late(50_000);
show(xhprof_disable());
var_dump($sum, late(10));
?>
--EXPECT--
early==>step 50000
late==>step 50000
main()==>early 1
main()==>late 1
step==>abs 100000
int(0)
int(-110)
