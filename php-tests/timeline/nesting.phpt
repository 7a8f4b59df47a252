--TEST--
In a sampled waterfall, I/O hangs under the calls that made it, however far apart the samples are
--FILE--
<?php

require 'reports.php';

$program = script('
function stuck() { time_nanosleep(0, 1000); sleep(1); }
usleep(100);
stuck();');
$file = record([xhprof(), 'xhprof.auto_start=sampled', 'xhprof.sampling_interval=100000'], $program);
$depths = array_column(array_filter(timeline($file, '/.sleep/'), fn ($row) => $row['track'] === 'exact'), 'depth', 'name');
echo json_encode($depths), "\n";
?>
--EXPECT--
{"usleep":0,"time_nanosleep":1}
