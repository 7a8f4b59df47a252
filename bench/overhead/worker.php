<?php

// Usage: worker.php WORKLOAD PROFILER
// For each line of input, runs the workload once under the profiler and prints the nanoseconds.

declare(strict_types=1);

[, $file, $profiler] = $argv;
$workload = require $file;

function excimer(Closure $workload): void
{
    $profiler = new ExcimerProfiler();
    $profiler->setPeriod(0.001);
    $profiler->setEventType(EXCIMER_REAL);
    $profiler->start();
    $workload();
    $profiler->stop();
    $profiler->getLog()->formatCollapsed();
}

// Starting, stopping and building the result are all timed.
$run = match ($profiler) {
    'none' => $workload,
    'xhprof' => fn (): array => [xhprof_enable(), $workload(), xhprof_disable()],
    'xhprof-all' => fn (): array => [
        xhprof_enable(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY), $workload(), xhprof_disable(),
    ],
    'xhprof-sampled' => fn (): array => [xhprof_sample_enable(), $workload(), xhprof_sample_disable()],
    'xhprof-sampled-cpu' => fn (): array => [xhprof_sample_enable(XHPROF_FLAGS_CPU), $workload(), xhprof_sample_disable()],
    'xhprof-sampled-heap' => fn (): array => [xhprof_sample_enable(XHPROF_FLAGS_HEAP), $workload(), xhprof_sample_disable()],
    'tideways' => fn (): array => [tideways_xhprof_enable(), $workload(), tideways_xhprof_disable()],
    'tideways-all' => fn (): array => [
        tideways_xhprof_enable(TIDEWAYS_XHPROF_FLAGS_CPU | TIDEWAYS_XHPROF_FLAGS_MEMORY),
        $workload(),
        tideways_xhprof_disable(),
    ],
    'excimer' => fn () => excimer($workload),
};

$workload();
while (fgets(STDIN) !== false) {
    $start = hrtime(true);
    $run();
    echo hrtime(true) - $start, "\n";
}
