--TEST--
Parallel transfers overlap, and fibers get lanes
--SKIPIF--
<?php

require 'processes.php';
echo load('curl') || extension_loaded('curl') ? '' : 'skip no curl';
?>
--FILE--
<?php

require 'reports.php';


$program = script('
$multi = curl_multi_init();
foreach (["/a", "/b"] as $path) {
    curl_multi_add_handle($multi, $handles[] = curl_init($argv[1] . $path));
    curl_setopt_array(end($handles), [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => ""]);
}
do { curl_multi_exec($multi, $running); } while ($running && curl_multi_select($multi) >= 0);
$fibers = array_map(fn ($name) => new Fiber(fn () => xhprof_span($name, function () {
    usleep(2000);
    Fiber::suspend();
})), ["one", "two"]);
foreach (["start", "resume"] as $step) foreach ($fibers as $fiber) $fiber->$step();');

$api = api();
in_every_mode(function ($settings) use ($program, $api) {
    $file = record([...$settings, ...extensions('curl')], $program, $api);
    [$first, $second] = timeline($file, '/^GET /');
    check('the transfers overlap', $second['start'] < $first['end'] && $first['start'] < $second['end']);
    check('each took the 20 ms of the server', min($first['wall'], $second['wall']) >= 20);
    foreach (timeline($file, '/^(span |usleep)/') as $row) {
        echo $row['track'] === 'exact' ? "lane {$row['lane']}: {$row['name']}\n" : '';
    }
});
?>
--EXPECT--
lane 1: span one
lane 1: usleep
lane 2: span two
lane 2: usleep
