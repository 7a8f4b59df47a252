--TEST--
Each forked child draws for itself, and no call is in two files
--SKIPIF--
<?php

if (!function_exists('pcntl_fork')) {
    exit('skip needs pcntl');
}
?>
--FILE--
<?php

require 'processes.php';

$program = script('
    function before() { $GLOBALS["x"] = 1; }
    function in_child() { $GLOBALS["x"] = 2; }
    before();
    for ($i = 0; $i < $argv[1]; $i++) {
        if (pcntl_fork() === 0) { in_child(); return; }
        pcntl_wait($status);
    }
');
$settings = [xhprof(), 'xhprof.auto_start=hierarchical'];
php([...$settings, 'xhprof.output_dir=' . $folder = scratch()], $program, '2');
echo implode("\n", array_map('names', saved("$folder/auto"))), "\n";
php([...$settings, 'xhprof.output_dir=' . $folder = scratch(), 'xhprof.auto_rate=0.5'], $program, '200');
$children = count(saved("$folder/auto"));
check("$children of 200 were drawn", $children > 50 && $children < 150);
?>
--EXPECT--
before pcntl_fork pcntl_wait
in_child
in_child
