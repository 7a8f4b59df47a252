--TEST--
Hot loops give the same results while they are sampled
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'profile.php';

function sum(int $n): int
{
    for ($sum = $i = 0; $i < $n; $i++) {
        $sum = ($sum + $i) & 0xffffff;
    } return $sum;
}
function halves(int $n): float
{
    for ($x = 0.0, $i = 0; $i < $n; $i++) {
        $x += $i * 0.5;
    } return $x;
}
$n = getenv('USE_ZEND_ALLOC') === '0' ? 100_000 : 10_000_000;
xhprof_sample_enable();
$results = [sum($n), halves($n)];
$samples = xhprof_sample_disable();
$total = $n * ($n - 1) / 2;
var_dump($results === [$total & 0xffffff, $total / 2.0], in_array('main()==>halves', $samples, true));
?>
--EXPECT--
bool(true)
bool(true)
