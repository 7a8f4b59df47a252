<?php

// Checks and prints profiles. Call these only once profiling has stopped.

function check(string $what, bool $holds): void
{
    echo $holds ? '' : "WRONG: $what\n";
}

/** What every viewer assumes of a hierarchical profile. */
function check_shape(array $profile): void
{
    check('main() is the last key', array_key_last($profile) === 'main()');
    $exclusive = [];
    foreach ($profile as $edge => $metrics) {
        check("$edge has the metrics of main()", array_keys($metrics) === array_keys($profile['main()']));
        check("$edge holds integers", array_filter($metrics, 'is_int') === $metrics);
        check("$edge was called", $metrics['ct'] >= 1);
        check("$edge has a sane CPU time", ($metrics['cpu'] ?? 0) >= 0 && ($metrics['cpu'] ?? 0) <= $metrics['wt']);
        [$caller, $callee] = str_contains($edge, '==>') ? explode('==>', $edge, 2) : [null, $edge];
        check("$edge does not call itself", $caller !== $callee);
        $exclusive[$callee] = ($exclusive[$callee] ?? 0) + $metrics['wt'];
        if ($caller !== null) {
            $exclusive[$caller] = ($exclusive[$caller] ?? 0) - $metrics['wt'];
        }
    }
    check('no function has negative exclusive time', min($exclusive) >= 0);
}

/** Call counts, sorted, without main(), the call that stopped the profile and compiles. */
function calls(array $profile): array
{
    check_shape($profile);
    $calls = [];
    foreach ($profile as $edge => $metrics) {
        if ($edge !== 'main()' && !preg_match('/==>(xhprof_disable$|xhprof_save$|load::|eval::)/', $edge)) {
            // From PHP 8.4 a closure's name holds its place.
            $edge = preg_replace('/\{closure:(?:[^{}]|(?R))*\}/', '{closure}', $edge);
            $calls[$edge] = ($calls[$edge] ?? 0) + $metrics['ct'];
        }
    }
    ksort($calls, SORT_STRING);
    return $calls;
}

function show(array $profile): void
{
    foreach (calls($profile) as $edge => $count) {
        echo "$edge $count\n";
    }
}

/** Prints what is thrown. */
function attempt(Closure $action): void
{
    try {
        $action();
        echo "nothing thrown\n";
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

/** A call that opcache cannot inline away. */
function leaf(): void
{
    $GLOBALS['touched'] = true;
}

/** Uses the CPU and calls nothing. */
function spin(int $rounds): int
{
    for ($x = 0; $rounds > 0; $rounds--) {
        $x = ($x * 31 + $rounds) % 65521;
    }
    return $x;
}

/** The microseconds of CPU that this process has used. */
function cpu_time(): float
{
    $usage = getrusage();
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e6
        + $usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec'];
}

$touched = false;
