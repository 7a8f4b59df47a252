--TEST--
Hot loops give the same results while they are sampled
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'hot_loops.php';

$expected = hot_loops();
xhprof_sample_enable();
$results = hot_loops();
var_dump($results === $expected, in_array('main()==>hot_loops==>halves', xhprof_sample_disable(), true));
?>
--EXPECT--
bool(true)
bool(true)
