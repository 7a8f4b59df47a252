--TEST--
What no plain variable holds is found too, and the walk takes no memory
--SKIPIF--
<?php

require 'reports.php';

skip_without_heap();
?>
--FILE--
<?php

require 'reports.php';

$block = 'function block() { return [str_repeat("x", $GLOBALS["argc"] << 23)]; } function die_now() { str_repeat("x", $GLOBALS["argc"] << 30); }';
$programs = [
    'function rows() { $kept = block(); yield 1; } foreach (rows() as $row) die_now();',
    'function rows() { $kept = block(); yield die_now(); } foreach (rows() as $row);',
    'function work() { foreach (block() as $key => $row) { unset($row); die_now(); } } work();',
    'class Loader { public $rows; function load() {} }
    function setup() { $loader = new Loader(); $loader->rows = block(); spl_autoload_register([$loader, "load"]); }
    setup(); die_now();',
    'function fill() { global $rows; $rows = block(); } fill();',
];
foreach ($programs as $program) {
    $settings = [xhprof(), 'xhprof.auto_start=sampled', 'xhprof.auto_flags=heap', 'display_errors=0', 'log_errors=0'];
    $file = record($settings, script("$block $program"));
    [$holder] = report($file, '--holders')['holders'];
    echo $holder['bytes'] >> 20, ' ', trim("{$holder['name']} {$holder['class']}"), "\n";
    check('a refused block is not live', is_near(report($file)['total']['live_bytes'], 8 << 20));
}

for ($containers = []; count($containers) < 6000;) {
    array_push($containers, new SplObjectStorage(), new ArrayObject(), new SplQueue(), new SplMinHeap(), new SplFixedArray(1));
}
$file = scratch() . '/run.xhprof.json';
xhprof_sample_enable(XHPROF_FLAGS_HEAP);
$before = memory_get_usage();
xhprof_save($file);
echo memory_get_usage() - $before;
?>
--EXPECT--
8 objects in no variable Generator
8 $kept in rows
8 a foreach in work
8 Loader->rows
8 global $rows
0
