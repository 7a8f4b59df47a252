--TEST--
PHP shuts down cleanly after coroutines that start in a builtin, hold a fiber, or die
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

$programs = [
    'together(function () { for ($i = 0; $i < 20; $i++) { start(function () use ($i) { pause(1 + $i % 3); pause(2); }); } });',
    'together(function () { start("array_map", fn ($ms) => pause($ms), [2, 1]); start("array_map", "pause", [1]); });',
    'together(function () { start(function () { $fiber = new Fiber(fn () => Fiber::suspend()); $fiber->start(); pause(1); $fiber->resume(); }); });',
];
foreach ($programs as $code) {
    beside_swoole("
        (function () { $code })();
        xhprof_enable();
        (function () { $code leaf(); })();
        echo implode(' ', preg_grep('/leaf/', array_keys(calls(xhprof_disable())))), \"\\n\";
        for (\$i = 0; \$i < 200; \$i++) { \$junk[] = str_repeat(\"\\xff\", 8000); }
    ");
}
beside_swoole('
    register_shutdown_function(fn () => print isset(xhprof_disable()["die_soon==>pause"]) ? "saved\n" : "lost\n");
    function die_soon() { pause(1); eval("class Twice {} class Twice {}"); }
    xhprof_enable();
    together(function () { start("pause", 50); start("die_soon"); });
', ['display_errors=0']);
?>
--EXPECT--
{closure}==>leaf
ended
status 0
{closure}==>leaf
ended
status 0
{closure}==>leaf
ended
status 0
saved
ended
status 255
