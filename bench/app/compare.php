<?php

// Usage: compare.php WORK-FOLDER SECONDS APPLICATION
// Sends each route to every setting in a random order, one request at a time, so that the
// machine's moods fall on all alike. Latency ends with the response. Throughput counts the time
// until the worker can take another request, which includes the save.

declare(strict_types=1);

use Xhprof\Bench\Site;

require __DIR__ . '/Site.php';

[, $work, $seconds, $application] = $argv;
$routes = array_keys(Site::ROUTES[$application]);
// Each setting's title, and the share of its requests that must leave a file.
$settings = [
    'plain' => ['Plain PHP', 0],
    'control' => ['Plain PHP again, to show the noise', 0],
    'idle' => ['xhprof loaded and idle', 0],
    'percent' => ['xhprof, 1% of requests hierarchical', 0],
    'sampled' => ['xhprof, every request sampled at 10 ms and saved, with shapes', 1],
    'excimer' => ['Excimer, every request sampled and saved', 1],
    'hierarchical' => ['xhprof, every request hierarchical and saved', 1],
    'detailed' => ['The same with shapes', 1],
    'tideways' => ['tideways_xhprof, every request saved', 1],
];

// The one worker answers FCGI_GET_VALUES as soon as it is free, and runs no PHP for it.
$waitForWorker = function (string $setting) use ($work): void {
    $socket = stream_socket_client("unix://$work/$setting.sock");
    fwrite($socket, pack('CCnnCC', 1, 9, 0, 0, 0, 0));
    fread($socket, 8);
};

/** @return array<string, list<array{latency: int, busy: int}>> nanoseconds, by setting */
$playRound = function () use ($settings, $waitForWorker, $routes, $application): array {
    $order = array_keys($settings);
    $times = [];
    foreach ($routes as $route) {
        shuffle($order);
        foreach ($order as $setting) {
            $request = Site::request($setting, $route, $application);
            $start = hrtime(true);
            curl_exec($request);
            $latency = hrtime(true) - $start;
            $waitForWorker($setting);
            $times[$setting][] = ['latency' => $latency, 'busy' => hrtime(true) - $start];
            if ($fault = Site::fault($request)) {
                throw new RuntimeException("$setting: $fault");
            }
        }
    }
    return $times;
};

// These fill opcache.
$playRound();
$playRound();
$rounds = [];
for ($end = microtime(true) + (float) $seconds; microtime(true) < $end || count($rounds) < 2;) {
    $rounds[] = $playRound();
}

$busyByRound = fn (string $setting): array => array_map(
    fn (array $round): int => array_sum(array_column($round[$setting], 'busy')),
    $rounds
);
$plain = $busyByRound('plain');
$requests = count($rounds) * count($routes);
echo "\n| $application | Requests a second | Over plain PHP | Median | 99th percentile | Mean file |\n";
echo "|---|--:|--:|--:|--:|--:|\n";
foreach ($settings as $setting => [$title, $savedShare]) {
    $busy = $busyByRound($setting);
    $ratio = array_sum($plain) / array_sum($busy);
    $squares = array_map(fn (int $base, int $own): float => ($base - $ratio * $own) ** 2, $plain, $busy);
    $margin = 1.96 * sqrt(array_sum($squares) * count($busy) / (count($busy) - 1)) / array_sum($busy);
    $latencies = array_column(array_merge(...array_column($rounds, $setting)), 'latency');
    sort($latencies);
    $files = array_filter(glob("$work/$setting/{,auto/}*", GLOB_BRACE), 'is_file');
    if (count($files) < $savedShare * $requests) {
        throw new RuntimeException(sprintf('%s saved %d of %d requests', $setting, count($files), $requests));
    }
    printf(
        "| %s | %.1f | %.1f%%%s | %.1f ms | %.1f ms | %s |\n",
        $title,
        $requests / array_sum($busy) * 1e9,
        100 * $ratio,
        $setting === 'plain' ? '' : sprintf(' ± %.1f', 100 * $margin),
        $latencies[intdiv($requests, 2)] / 1e6,
        $latencies[(int) ceil(0.99 * $requests) - 1] / 1e6,
        $files ? sprintf('%.1f kB', array_sum(array_map('filesize', $files)) / count($files) / 1e3) : ''
    );
}
$added = fn (string $setting): int => array_sum($busyByRound($setting)) - array_sum($plain);
printf("\nPHP %s, %d requests per setting, one worker each; ± is a 95%% interval.\n", PHP_VERSION, $requests);
printf("Hierarchical with shapes adds %.2f of the time that tideways_xhprof adds.\n", $added('detailed') / $added('tideways'));
