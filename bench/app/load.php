<?php

// Usage: load.php SETTING CLIENTS SECONDS
// Asks for every route in turn, and prints how many requests there were and how many failed.

declare(strict_types=1);

use Xhprof\Bench\Site;

require __DIR__ . '/Site.php';

[, $setting, $clients, $seconds] = $argv;
$routes = array_keys(Site::ROUTES['WordPress']);
$end = microtime(true) + (float) $seconds;
$all = curl_multi_init();
$started = $finished = $failed = 0;

while (microtime(true) < $end || $finished < $started) {
    while (microtime(true) < $end && $started - $finished < (int) $clients) {
        curl_multi_add_handle($all, Site::request($setting, $routes[$started++ % count($routes)]));
    }
    curl_multi_select($all, 0.1);
    curl_multi_exec($all, $running);
    while ($done = curl_multi_info_read($all)) {
        $finished++;
        $failed += (int) (Site::fault($done['handle']) !== null);
        curl_multi_remove_handle($all, $done['handle']);
    }
}
echo "$finished requests, $failed failed\n";
