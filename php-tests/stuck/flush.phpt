--TEST--
xhprof.auto_flush cuts a worker into parts that add up
--FILE--
<?php

require 'reports.php';


$program = script('
function job() { usleep(5000); }
function work() { for ($turn = 0; $turn < 300; $turn++) xhprof_span("job", "job"); sleep(1); }
work();');

foreach (modes() as $name => $settings) {
    $folders[$name] = scratch();
    $settings = [xhprof(), ...$settings, 'xhprof.auto_flush=1s', "xhprof.output_dir=$folders[$name]"];
    $workers[$name] = serve(php_command($settings, [$program]), "$folders[$name]/.log");
}
foreach ($folders as $name => $folder) {
    wait_for('its end', fn () => !proc_get_status($workers[$name])['running']);
    $runs = array_column(saved("$folder/auto"), 'run');
    check("$name has parts in order", count($runs) >= 3 && array_column($runs, 'part') === range(1, count($runs)));
    $length = array_sum(array_column($runs, 'duration_us'));
    $whole = end($runs)['started_us'] + end($runs)['duration_us'] - $runs[0]['started_us'];
    $report = report($folder);
    $work = array_column($report['functions'], 'inclusive', 'name')['work']['wall_ns'] / 1000;
    check("$name loses no time: $length, $whole, $work", is_near($length, $whole, 0.05) && is_near($work, $whole));
    $counts = array_column(array_column(report($folder, '--io')['io'], 'cost'), 'calls');
    echo $runs[0]['end']['how'], ' to ', end($runs)['end']['how'], ': ', implode(' and ', $counts), " waits\n";
}
?>
--EXPECT--
flushed to normal: 300 and 1 waits
flushed to normal: 300 and 1 waits
flushed to normal: 300 and 1 waits
flushed to normal: 300 and 1 waits
