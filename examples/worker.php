<?php

// Usage: php worker.php [--sampled=SECONDS] < jobs
// A long-lived worker that reads one job name a line. It saves a profile of each job or, with
// --sampled, samples all the time and saves every few seconds.

declare(strict_types=1);

function handle(string $job): void
{
    usleep(20_000 + strlen($job));
}

function profile_each_job(): void
{
    while (($job = fgets(STDIN)) !== false) {
        xhprof_enable();
        xhprof_label('route', trim($job));
        try {
            handle($job);
        } finally {
            xhprof_save();
        }
    }
}

function sample_and_flush(float $seconds): void
{
    xhprof_sample_enable();
    $flush_at = microtime(true) + $seconds;
    while (($job = fgets(STDIN)) !== false) {
        handle($job);
        if (microtime(true) >= $flush_at) {
            xhprof_save();
            xhprof_sample_enable();
            $flush_at = microtime(true) + $seconds;
        }
    }
    xhprof_save();
}

$seconds = getopt('', ['sampled:'])['sampled'] ?? null;
$seconds === null ? profile_each_job() : sample_and_flush((float) $seconds);
