--TEST--
A long run merges short neighbours, and loses neither a call nor an outlier
--FILE--
<?php

require 'reports.php';

// How many rows are left depends on timing, and 60,000 take 150 MB once decoded.
ini_set('memory_limit', '1G');

$program = script('
for ($turn = 0; $turn < 150_000; $turn++) {
    xhprof_span("step", fn () => $turn === 100_000 ? usleep(300_000) : null);
    xhprof_span("other", fn () => null);
}');

foreach (['hierarchical', 'sampled'] as $mode) {
    $file = record([xhprof(), "xhprof.auto_start=$mode"], $program);
    $rows = array_filter(timeline($file, '/^span /'), fn ($row) => $row['track'] === 'exact');
    $outliers = array_filter($rows, fn ($row) => $row['count'] === 1 && $row['wall'] >= 300);
    echo array_sum(array_column($rows, 'count')), ' spans, ', count($outliers), " outlier\n";
    check('they are merged', count($rows) <= 60_000 && filesize($file) < 4 << 20);
}
?>
--EXPECT--
300000 spans, 1 outlier
300000 spans, 1 outlier
