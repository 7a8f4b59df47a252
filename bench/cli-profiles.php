<?php

// Usage: php cli-profiles.php FILE PATHS FUNCTIONS SEED [RUNS]
// Writes a profile shaped like a framework's: long names, and stacks about 25 deep. With RUNS,
// FILE is a folder, and its runs share their call paths but not their costs.

declare(strict_types=1);

[, $target, $paths, $functionCount, $seed] = $argv;
$runs = (int) ($argv[5] ?? 0);
mt_srand(1);

$files = [];
$functions = ['name' => ['main()', '(folded)', '(truncated)'], 'file' => [null, null, null], 'line' => [0, 0, 0]];
for ($id = 3; $id < $functionCount; $id++) {
    $class = intdiv($id, 8);
    $package = intdiv($class, 20);
    $files[$class] = "/srv/shop/vendor/acme/package-$package/src/Service$class.php";
    $functions['name'][] = "Acme\\Package$package\\Service$class::handleRequest$id";
    $functions['file'][] = $class;
    $functions['line'][] = 10 + $id % 8 * 25;
}
$functions['detail'] = array_fill(0, (int) $functionCount, null);

$tree = ['parent' => [0], 'function' => [0]];
$stack = [0];
$known = [];
while (($node = count($tree['parent'])) < $paths) {
    while (count($stack) > 1 && mt_rand(0, 49) < count($stack)) {
        array_pop($stack);
    }
    $parent = end($stack);
    $function = mt_rand(3, $functionCount - 1);
    if (!isset($known[$parent * $functionCount + $function])) {
        $known[$parent * $functionCount + $function] = true;
        $tree['parent'][] = $parent;
        $tree['function'][] = $function;
        $stack[] = $node;
    }
}

mt_srand((int) $seed);
for ($run = 0; $run < max($runs, 1); $run++) {
    [$calls, $wall, $memory, $peak] = [[], [], [], []];
    for ($node = 0; $node < $paths; $node++) {
        $calls[] = $node === 0 ? 1 : mt_rand(1, 40);
        $wall[] = intdiv(20_000_000, mt_rand(1, 20_000)) + mt_rand(0, 999);
        $memory[] = mt_rand(-2000, 4000);
        $peak[] = mt_rand(0, 9) === 0 ? mt_rand(0, 4000) : 0;
    }
    $profile = [
        'xhprof_format' => 2,
        'mode' => 'hierarchical',
        'metrics' => ['calls', 'wall', 'memory', 'peak'],
        'run' => ['script' => 'bench.php'],
        'files' => array_values($files),
        'kinds' => ['builtin', 'user'],
        'functions' => $functions + ['kind' => array_map(fn ($file) => (int) isset($file), $functions['file'])],
        'tree' => $tree + ['costs' => [$calls, $wall, $memory, $peak]],
        'folded_edges' => array_fill_keys(['caller', 'caller_level', 'callee', 'callee_level', 'reentrant'], [])
            + ['costs' => [[], [], [], []]],
        'timeline' => null,
    ];
    file_put_contents($runs ? "$target/$run.xhprof.json" : $target, json_encode($profile, JSON_UNESCAPED_SLASHES));
}
