--TEST--
Each call has its line, and that of the loop which repeats it
--FILE--
<?php

require 'reports.php';

$folder = scratch();
mkdir("$folder/vendor");
script('function library_wait() { foreach ([1] as $once) { usleep(1); } }
    function each_of($list, $work) { foreach ($list as $one) { $work($one); } }', 'vendor/library.php', $folder);
$program = script('require __DIR__ . "/vendor/library.php";
    function retrying() { for ($try = 0; $try < 3; $try++) { usleep(1); return; } }
    function numbers() { yield from range(1, 7); }
    foreach (range(1, 5) as $outer) {
        foreach ([1, 2, 3] as $inner) {
            if ($inner === 2) { usleep(1); }
        }
    }
    for ($i = 0; $i < 6; $i++) {
        retrying();
    }
    foreach (numbers() as $number) {
        library_wait();
    }
    $left = 8;
    while ($left--) {
        usleep(1);
    }
    each_of(range(1, 9),
        fn () => usleep(1));
    array_map(function ($one) {
        usleep(1);
    }, range(1, 10));
    while (true) { usleep(1); if (++$left === 10) { break; } }
    foreach ([1] as $once) { usleep(1); }
    function row() { usleep(1); yield; }
    function rows() { foreach (range(1, 12) as $one) { yield from row(); } }
    foreach (rows() as $row);', 'script.php', $folder);
in_every_mode(fn ($settings) => show_io(record($settings, $program), 'wait'));
?>
--EXPECTF--
10× usleep at script.php:22 in script.php:%r(21|23)%r
11× usleep at script.php:24 in script.php:24
12× usleep at script.php:26 in script.php:27
1× usleep at script.php:25
5× usleep at script.php:6 in script.php:4
6× usleep at script.php:2 in script.php:9
7× usleep at script.php:13 in script.php:12
8× usleep at script.php:17 in script.php:16
9× usleep at script.php:20 in script.php:%r(19|20)%r
