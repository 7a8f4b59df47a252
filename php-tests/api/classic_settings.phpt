--TEST--
Numbers are read in every way that a php.ini for PECL xhprof may spell them
--FILE--
<?php

require 'processes.php';

$program = script('
    function nest($n) { $n === 0 ? usleep(30_000) : nest($n - 1); }
    xhprof_sample_enable();
    nest(20);
    $samples = xhprof_sample_disable();
    echo max(array_map(fn ($stack) => count(explode("==>", $stack)), $samples)), " ", (int) str_replace(".", "", key($samples)) % 1024, "\n";
');
foreach (['INT_MAX', '0x7fffffff', 'PHP_INT_MAX', '1K', '0X10', '0b11'] as $depth) {
    echo php([xhprof(), "xhprof.sampling_depth=$depth", 'xhprof.sampling_interval=0x400'], $program);
}
?>
--EXPECT--
23 0
23 0
23 0
23 0
16 0
3 0
