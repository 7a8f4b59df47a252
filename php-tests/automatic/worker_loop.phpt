--TEST--
A long-lived worker saves one profile per job, and a sampled one can flush as it goes
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$worker = __DIR__ . '/../../examples/worker.php';
$command = php_command([xhprof(), "xhprof.output_dir=$folder", 'xhprof.sampling_interval=1000'], [$worker]);
foreach ([[], ['--sampled=0.05']] as $options) {
    $process = proc_open([...$command, ...$options], [['pipe', 'r']], $pipes);
    fwrite($pipes[0], str_repeat("resize\nmail\n", 5));
    fclose($pipes[0]);
    proc_close($process);
}
$modes = [];
foreach (saved($folder) as $saved) {
    $modes[$saved['mode']][] = $saved['run']['labels'][0][1] ?? names($saved);
}
echo implode(' ', $modes['hierarchical']), "\n";
var_dump(count($modes['sampled']) >= 2);
?>
--EXPECT--
resize mail resize mail resize mail resize mail resize mail
bool(true)
