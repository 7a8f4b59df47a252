--TEST--
Holders are properties, statics, globals and locals, with names from code only
--SKIPIF--
<?php

require 'reports.php';

skip_without_heap();
?>
--FILE--
<?php

require 'reports.php';

$program = script('function block(int $megabytes) { return str_repeat("hunter!!", $megabytes << 17); }
class Registry { static $all; }
#[AllowDynamicProperties] class Bag { function __destruct() { echo "destructed\n"; } function __get($name) { echo "ran"; } }
function remember() { static $memo; $memo = block(4); }
function work() {
    $local = block(3);
    $file = xhprof_save($GLOBALS["argv"][1]);
    echo "saved\n";
}
$argv[2](XHPROF_FLAGS_HEAP);
Registry::$all = ["hunter" => block(8)];
$shared = $rows = [block(6)];
$bag = new Bag();
$bag->{"hunter" . $argc} = block(5);
$bag->cycle = $bag;
remember();
extract(["hunter" => block(2)]);
for ($objects = []; count($objects) < 100; $objects[] = new Registry());
work();');
foreach (['xhprof_enable', 'xhprof_sample_enable'] as $enable) {
    echo php([xhprof()], $program, $file = scratch() . '/run.xhprof.json', $enable);
    $heap = report($file, '--holders');
    foreach (array_slice($heap['holders'], 0, 6) as $holder) {
        echo round($holder['bytes'] / (1 << 20)), " {$holder['name']} {$holder['allocated_in']['name']}\n";
    }
    echo json_encode(array_column($heap['classes'], 'objects', 'name')), "\n";
    check('no data is saved', !str_contains(file_get_contents($file), 'hunter'));
}
?>
--EXPECT--
saved
destructed
8 Registry::$all block
6 global $shared block
5 global $bag block
4 $memo in remember block
3 $local in work block
2 a global variable block
{"Registry":100,"Bag":1}
saved
destructed
8 Registry::$all block
6 global $shared block
5 global $bag block
4 $memo in remember block
3 $local in work block
2 a global variable block
{"Registry":100,"Bag":1}
