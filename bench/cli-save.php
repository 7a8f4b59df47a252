<?php

// Usage: php cli-save.php FILE
// Records 20,000 call paths through 2,000 functions, and prints the median milliseconds to save them.

declare(strict_types=1);

$code = 'namespace Acme\Benchmark\Services;';
for ($leaf = 0; $leaf < 1900; $leaf++) {
    $code .= "function leafFunction$leaf(): void {}\n";
}
for ($branch = 0; $branch < 100; $branch++) {
    $calls = array_map(fn (int $n): string => 'leafFunction' . ($branch * 19 + $n) % 1900 . '();', range(0, 198));
    $code .= "function branchFunction$branch(): void { " . implode($calls) . " }\n";
}
eval($code);

$times = [];
for ($round = 0; $round < 21; $round++) {
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
    for ($branch = 0; $branch < 100; $branch++) {
        "Acme\\Benchmark\\Services\\branchFunction$branch"();
    }
    $start = hrtime(true);
    xhprof_save($argv[1]) ?? exit(1);
    $times[] = (hrtime(true) - $start) / 1e6;
}
sort($times);
printf("%.1f\n", $times[10]);
