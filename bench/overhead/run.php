<?php

// Usage: run.php EXTENSION.so [TABLE...]
// Tables: tracing, resources, jit, sampling, jit-sampling, costs, heap. docs/overhead.md has the method.
// WORKLOADS=a,b picks workloads.

declare(strict_types=1);

namespace Bench;

require __DIR__ . '/Php.php';
require __DIR__ . '/Race.php';

const LIBRARIES = ['twig', 'parser', 'markdown', 'yaml'];
const ALL_WORKLOADS = [...LIBRARIES, 'calls', 'fib'];

/** @param list<string> $cells */
function row(array $cells): void
{
    echo '| ', implode(' | ', array_map(fn (string $cell): string => sprintf('%-9s', $cell), $cells)), " |\n";
}

/**
 * @param list<string> $workloads
 * @param array<string, array{list<string>, string}> $entrants The first is plain PHP.
 * @param array{string, string}|null $rivals Whose added times to compare.
 */
function table(string $title, array $workloads, array $entrants, ?array $rivals, int $turns): void
{
    echo "\n$title\n\n";
    $header = ['Workload', ...array_keys($entrants), ...($rivals ? ['Added time, over the peer\'s'] : [])];
    row($header);
    row(array_fill(0, count($header), '---'));
    $libraries = array_fill_keys(array_keys($entrants), 0.0);
    foreach (getenv('WORKLOADS') ? explode(',', getenv('WORKLOADS')) : $workloads as $workload) {
        $times = Race::run(__DIR__ . "/../workloads/$workload.php", $entrants, $turns);
        ratios($workload, $times, $rivals);
        foreach (in_array($workload, LIBRARIES, true) ? $times : [] as $name => $time) {
            $libraries[$name] += $time;
        }
    }
    if (array_sum($libraries) > 0) {
        ratios('Libraries', $libraries, $rivals);
    }
}

/**
 * @param array<string, float> $times The first is plain PHP's.
 * @param array{string, string}|null $rivals
 */
function ratios(string $workload, array $times, ?array $rivals): void
{
    $plain = array_shift($times);
    $cells = array_map(fn (float $time): string => sprintf('%.3fx', $time / $plain), array_values($times));
    if ($rivals) {
        $share = ($times[$rivals[0]] - $plain) / ($times[$rivals[1]] - $plain);
        $cells[] = sprintf('%.3f (1/%.1f)', $share, 1 / $share);
    }
    row([$workload, sprintf('%.2f ms', $plain / 1e6), ...$cells]);
}

/** @param list<string> $engine */
function against_tideways(string $title, array $engine, string $suffix, bool $with_idle, int $turns): void
{
    global $xhprof;
    $peer = Php::load('tideways_xhprof');
    $peer = $peer ? [...$engine, ...$peer, 'tideways_xhprof.clock_use_rdtsc=1'] : null;
    $entrants = array_filter([
        'Plain' => [$engine, 'none'],
        'Idle' => $with_idle ? [[...$engine, $xhprof], 'none'] : null,
        'Idle, no hooks' => $with_idle ? [[...$engine, $xhprof, 'xhprof.hooks=none'], 'none'] : null,
        'Peer idle' => $with_idle && $peer ? [$peer, 'none'] : null,
        'Profiling' => [[...$engine, $xhprof], "xhprof$suffix"],
        'Peer' => $peer ? [$peer, "tideways$suffix"] : null,
    ]);
    table($title, ALL_WORKLOADS, $entrants, $peer ? ['Profiling', 'Peer'] : null, $turns);
}

function sampling(): void
{
    global $xhprof;
    $settings = [...Php::NO_JIT, $xhprof, 'xhprof.sampling_interval=1000'];
    $excimer = Php::load('excimer');
    $entrants = array_filter([
        'Plain' => [Php::NO_JIT, 'none'],
        'Sampling' => [$settings, 'xhprof-sampled'],
        'Sampling, no hooks' => [[...$settings, 'xhprof.hooks=none'], 'xhprof-sampled'],
        'With CPU' => [$settings, 'xhprof-sampled-cpu'],
        'With the heap' => [$settings, 'xhprof-sampled-heap'],
        'Excimer' => $excimer ? [[...Php::NO_JIT, ...$excimer], 'excimer'] : null,
    ]);
    table('Sampling every millisecond', LIBRARIES, $entrants, null, 20);
}

/** Each pair is a table, so that its one ratio is the figure that matters. */
function sampling_under_jit(): void
{
    global $xhprof;
    $settings = [...Php::JIT, $xhprof, 'xhprof.sampling_interval=1000'];
    table('Sampling every millisecond under tracing JIT, over idle', ALL_WORKLOADS, [
        'Idle' => [$settings, 'none'],
        'Sampling' => [$settings, 'xhprof-sampled'],
    ], null, 20);
    table('The same with xhprof.hooks=none, over plain JIT', ALL_WORKLOADS, [
        'Plain' => [Php::JIT, 'none'],
        'Sampling, no hooks' => [[...$settings, 'xhprof.hooks=none'], 'xhprof-sampled'],
    ], null, 20);
}

function script(string $name, string $command): void
{
    global $xhprof;
    $php = Php::command([...Php::NO_JIT, $xhprof], [__DIR__ . "/$name.php", $command]);
    proc_close(proc_open($php, [], $pipes)) && exit(1);
}

$xhprof = 'extension=' . realpath($argv[1]);
echo 'PHP ', PHP_VERSION, ", opcache on. The peer is tideways_xhprof with the CPU's counter as its clock.\n";
foreach (array_slice($argv, 2) ?: ['tracing', 'resources', 'jit', 'sampling', 'jit-sampling', 'costs', 'heap'] as $table) {
    match ($table) {
        'tracing' => against_tideways('Wall time, JIT off', Php::NO_JIT, '', true, 10),
        'resources' => against_tideways('With CPU and memory, JIT off', Php::NO_JIT, '-all', false, 2),
        'jit' => against_tideways('Wall time, tracing JIT', Php::JIT, '', true, 10),
        'sampling' => sampling(),
        'jit-sampling' => sampling_under_jit(),
        'costs', 'heap' => script($table, dirname($argv[1]) . '/xhprof'),
    };
}
