--TEST--
The picture at the peak is kept, and budgets, diff and exports take the metrics
--SKIPIF--
<?php

require 'reports.php';

skip_without_heap();
?>
--FILE--
<?php

require 'reports.php';

$program = script('function load(int $count) { for ($rows = []; $count--; $rows[] = str_repeat("x", 990 + $count % 2)); return $rows; }
function keep() { return str_repeat("y", $GLOBALS["argc"] << 20); }
load((int) $argv[1]);
$kept = keep();');
in_every_mode(function ($settings) use ($program) {
    [$small, $file] = array_map(fn ($count) => record([...$settings, 'xhprof.auto_flags=heap'], $program, $count), ['1', '30000']);
    $total = report($file)['total'];
    check('the peak has the rows', is_near(current(lines($file, 'peak_live')), 30000 * 1024));
    check('the end has what was kept', is_near($total['live_bytes'], 2 << 20, 0.2));
    foreach (['live <= 5MB', 'live <= 2.1MB', 'load allocated <= 10MB', 'keep live memory <= 4MB', 'peak live <= 20MB'] as $rule) {
        echo verdict($file, $rule);
    }
    check('diff', str_contains(command('diff', $small, $file, '--metric', 'allocated'), 'str_repeat'));
    check('folded', preg_match('/keep;str_repeat 2\d{6}$/m', command('export', $file, '--format', 'folded', '--metric', 'live')) === 1);
});
?>
--EXPECT--
live <= 5MB: kept
live <= 2.1MB: unanswerable
load allocated <= 10MB: breached
keep live memory <= 4MB: kept
peak live <= 20MB: breached
