--TEST--
100,000 requests of every kind crash nothing and leave memory flat
--SKIPIF--
<?php

require 'Fpm.php';
if (!Fpm::binary() || getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip needs PHP-FPM, without valgrind');
}
?>
--FILE--
<?php

require 'Fpm.php';

$page = script('
    require "profile.php";
    function down(int $n) { $n === 0 ? leaf() : down($n - 1); }
    $kind = (int) $_GET["kind"];
    match ($kind % 8) { 0 => null, 1, 2 => xhprof_sample_enable(), default => xhprof_enable($kind % 7) };
    down(20);
    $fiber = new Fiber(function () use ($kind) { down($kind % 1000 === 6 ? 30_000 : 3); Fiber::suspend(); });
    // PHP itself leaks the stack of a fiber that a fatal error leaves suspended.
    in_array($kind % 8, [5, 7]) || $fiber->start();
    function crash(int $n) { $n === 0 ? eval("class Twice {} class Twice {}") : crash($n - 1); }
    preg_match("/RssAnon:\s*(\d+)/", file_get_contents("/proc/self/status"), $resident);
    echo getmypid(), " $resident[1] ";
    match ($kind % 8) {
        1 => xhprof_disable(),
        3 => check("counts", calls(xhprof_disable())["down@19==>down@20"] === 1),
        4 => fastcgi_finish_request() && xhprof_disable(),
        5 => register_shutdown_function("xhprof_disable") ?? crash(0),
        7 => array_map("crash", [$kind % 1000 === 7 ? 30_000 : 3]),
        default => null,
    };
');
// Else malloc keeps megabytes of a deep request's tables from some moment on, which looks like a leak.
putenv('MALLOC_MMAP_THRESHOLD_=65536');
foreach (['proxy' => [], 'observer' => ['opcache.jit=tracing', 'opcache.jit_buffer_size=16M']] as $hooks => $jit) {
    $fpm = new Fpm([...opcache(), ...$jit, 'xhprof.sampling_interval=200', 'display_errors=0', 'error_reporting=0']);
    [$workers, $sizes] = [[], []];
    for ($i = 0; $i < 100_000; $i++) {
        [$worker, $sizes[$i], $complaint] = explode(' ', $fpm->body($page, "/?kind=$i"), 3);
        $workers["$worker$complaint"] = true;
    }
    // A deep request takes more for a while, but a leak raises the floor.
    $grown = min(array_slice($sizes, 80_000)) - min(array_slice($sizes, 10_000, 20_000));
    check("memory grew by $grown kB", $grown < 2048);
    echo "$hooks: ", count($workers), " worker\n";
}
?>
--EXPECT--
proxy: 1 worker
observer: 1 worker
