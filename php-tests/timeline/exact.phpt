--TEST--
Every query, span and collection is on the timeline in both modes, with its line
--SKIPIF--
<?php

require 'processes.php';
echo load('pdo_sqlite') || extension_loaded('pdo_sqlite') ? '' : 'skip no SQLite';
?>
--FILE--
<?php

require 'reports.php';


$program = script('
function work($database) { usleep(30_000); $database->prepare("SELECT 1 WHERE ?")->execute([1]); }
$database = new PDO("sqlite::memory:");
xhprof_span("first", fn () => work($database));
foreach ($database->query("SELECT 2 UNION SELECT 3") as $row);
$ballast = str_repeat("x", 20 << 20);
$ring = new stdClass(); $ring->next = $ring; unset($ring);
gc_collect_cycles();
xhprof_span("empty", fn () => null);');

in_every_mode(function ($settings) use ($program) {
    $file = record([...$settings, ...extensions('pdo', 'pdo_sqlite')], $program);
    $rows = array_filter(timeline($file, '/./'), fn ($row) => $row['track'] === 'exact' && $row['count'] > 0);
    foreach ($rows as $row) {
        echo "{$row['count']}× {$row['name']}", $row['kind'] === 'gc' ? '' : " at {$row['site']}", "\n";
    }
    ['span first' => $span, 'usleep' => $sleep] = array_column($rows, null, 'name');
    check('the sleep lies in its span', $span['start'] <= $sleep['start'] && $sleep['end'] <= $span['end']);
    check('it lasts 30 ms', $sleep['wall'] >= 30);
    [$work] = timeline($file, '/^work$/');
    check('so does the call', $work['track'] === 'calls' && $work['wall'] >= 25);
    $memory = report($file, '--timeline')['memory'];
    $rise = current(array_filter($memory, fn ($point) => $point[1] > 20 << 20));
    check('the memory rises after the span', $rise[0] >= $span['end_ns']);
});
?>
--EXPECT--
1× PDO::__construct at script.php:3
1× span first at script.php:4
1× usleep at script.php:2
1× SELECT ? WHERE ? at script.php:2
1× SELECT ? UNION SELECT ? at script.php:5
1× (gc)
1× span empty at script.php:9
