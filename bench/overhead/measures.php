<?php

declare(strict_types=1);

function report(string $measure, string $format, float|int ...$values): void
{
    printf("| %-66s | %s |\n", $measure, sprintf($format, ...$values));
}

/** The median of several runs of `$timed`, in microseconds, each after `$prepare`. */
function microseconds(int $runs, Closure $timed, ?Closure $prepare = null): float
{
    for ($times = []; count($times) < $runs;) {
        $prepare?->__invoke();
        $start = hrtime(true);
        $result = $timed();
        $times[] = (hrtime(true) - $start) / 1000;
        unset($result);
    }
    sort($times);
    return $times[intdiv($runs, 2)];
}
