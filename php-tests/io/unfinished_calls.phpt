--TEST--
A call that a fiber leaves, or a fatal error ends, does not get the time after that
--EXTENSIONS--
sqlite3
--FILE--
<?php

require 'reports.php';

$program = script('function work() { for ($end = hrtime(true) + 1e8; hrtime(true) < $end;); }
    register_shutdown_function("work");
    $sql = new SQLite3(":memory:");
    $sql->createFunction("pause", fn () => Fiber::suspend());
    $sql->createFunction("die", fn () => str_repeat("x", 1 << 30));
    $fiber = new Fiber(fn () => $sql->exec("select pause()"));
    $fiber->start();
    work();
    $fiber->resume();
    $sql->exec("select die()");
');
in_every_mode(function ($settings) use ($program) {
    $file = record([...$settings, ...load('sqlite3'), 'display_errors=0'], $program);
    $times = show_io($file, 'sql');
    check('the query lasted as long as its fiber waited', $times['select pause()'] >= 100);
    check('both pieces of work are PHP', split($file)['php'] >= 200);
});
?>
--EXPECT--
1× SQLite3::__construct at script.php:3
1× select die() at script.php:10
1× select pause() at script.php:6
