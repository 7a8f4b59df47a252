<?php

// Usage: memory.php SETTING PID REQUESTS
// Sends the routes of all applications, mixed, to a setting's one worker, and prints its private memory.

declare(strict_types=1);

use Xhprof\Bench\Site;

require __DIR__ . '/Site.php';

// Most requests are short, so that it takes minutes and not hours.
$shares = ['Laravel-small' => 90, 'Symfony' => 7, 'Laravel' => 1, 'WordPress' => 2];
[, $setting, $pid, $requests] = $argv;
$applications = [];
foreach ($shares as $application => $share) {
    array_push($applications, ...array_fill(0, $share, $application));
}

mt_srand(1);
$most = array_fill(0, 5, 0);
for ($sent = 0; $sent < $requests; $sent++) {
    $application = $applications[array_rand($applications)];
    curl_exec($request = Site::request($setting, array_rand(Site::ROUTES[$application]), $application));
    if ($fault = Site::fault($request)) {
        throw new RuntimeException("$setting: $fault");
    }
    preg_match('/RssAnon:\s*(\d+)/', file_get_contents("/proc/$pid/status"), $resident);
    $fifth = intdiv(5 * $sent, (int) $requests);
    $most[$fifth] = max($most[$fifth], round((int) $resident[1] / 1024, 1));
}
printf("%s, the most in each fifth of %d requests: %s MiB\n", $setting, $requests, implode(', ', $most));
