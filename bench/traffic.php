<?php

// Usage: php traffic.php DIST [RUNS...]
// Fills a folder with sampled runs, four a second up to now, and times `routes` and the viewer on it.

declare(strict_types=1);

const RUNS_PER_SECOND = 4;

$xhprof = realpath("$argv[1]/xhprof");
$work = exec('mktemp -d');
register_shutdown_function(fn () => exec('rm -rf ' . escapeshellarg($work)));
putenv("XDG_CACHE_HOME=$work/cache");

function xhprof(string ...$arguments): void
{
    global $xhprof;
    $quiet = ['file', '/dev/null', 'w'];
    proc_close(proc_open([$xhprof, ...$arguments], [1 => $quiet], $pipes)) === 0 || exit(1);
}

function seconds(Closure $work): string
{
    $start = hrtime(true);
    $work();
    return sprintf('%.2f s', (hrtime(true) - $start) / 1e9);
}

/** Starts a viewer, and stops it once its status is as wanted. */
function serve_until(string $folder, Closure $is_ready): void
{
    global $xhprof;
    $streams = [1 => ['pipe', 'w'], 2 => ['file', '/dev/null', 'w']];
    $server = proc_open([$xhprof, 'serve', $folder, '--port', '0'], $streams, $pipes);
    $status = str_replace('/?', '/api/status?', trim(fgets($pipes[1])));
    while (!$is_ready(json_decode(file_get_contents($status)))) {
        usleep(20_000);
    }
    proc_terminate($server, 9);
    proc_close($server);
}

xhprof('run', '-q', '--mode', 'sampled', '-o', "$work/run.json", '--', PHP_BINARY, '-n', '-r', 'usleep(9000);');
$profile = json_decode(file_get_contents("$work/run.json"), true);

echo "| Runs | routes --since 1h, the first time | Again | The viewer's first index | Its list after a restart |\n";
echo "|--:|--:|--:|--:|--:|\n";
foreach (array_map(intval(...), array_slice($argv, 2) ?: [100_000]) as $runs) {
    mkdir($folder = "$work/$runs");
    $now = time() * 1_000_000;
    for ($run = 0; $run < $runs; $run++) {
        [$id, $started] = [sprintf('%016x', $run), $now - intdiv($run * 1_000_000, RUNS_PER_SECOND)];
        $facts = ['id' => $id, 'started_us' => $started, 'duration_us' => 10_000 + $run * 7919 % 400_000];
        $profile['run'] = $facts + ['method' => 'GET', 'url' => '/shop/page-' . $run % 50, 'status' => 200] + $profile['run'];
        $name = sprintf('%s.%06dZ-%s', gmdate('Ymd\THis', intdiv($started, 1_000_000)), $started % 1_000_000, $id);
        file_put_contents("$folder/$name.xhprof.json", json_encode($profile));
    }
    $routes = fn () => xhprof('routes', $folder, '--since', '1h');
    $is_indexed = fn (object $status): bool => $status->files === $runs && $status->waiting === 0;
    $times = array_map(seconds(...), [
        $routes,
        $routes,
        fn () => serve_until($folder, $is_indexed),
        fn () => serve_until($folder, fn (object $status): bool => $status->runs > 0),
    ]);
    echo '| ', implode(' | ', [number_format($runs), ...$times]), " |\n";
}
