<?php

// Usage: heap.php COMMAND
// How true the figures of lines are, and how long the walk of a heap takes.

declare(strict_types=1);

require __DIR__ . '/measures.php';

/** @return array<int, int> Ends the profile, and gives one function's own cost by line. */
function lines_of(string $function, string $metric, string $key): array
{
    global $argv;
    $file = tempnam(sys_get_temp_dir(), 'xhprof');
    xhprof_save($file);
    $command = [$argv[1], 'report', $file, '--json', '--lines', '--function', $function, '--metric', $metric];
    $lines = json_decode(shell_exec(implode(' ', array_map(escapeshellarg(...), $command))), true)['lines'];
    unlink($file);
    return array_map(fn (array $cost): int => $cost[$key], array_column($lines, 'self', 'number'));
}

/** Four lines keep a quarter of the heap each, and free as much again. */
function live_error(): float
{
    $makers = [
        'strings' => 'str_repeat("x", 20 + $i % 300)',
        'arrays' => '[$i, $i + 1, $i + 2]',
        'objects' => 'new ArrayObject()',
        'blocks' => '$i % 20 ? null : str_repeat("x", 3000 + $i % 9000)',
    ];
    $count = 75_000;
    $kept = array_fill(0, count($makers), null);
    $truth = [];
    foreach (array_values($makers) as $line => $maker) {
        $one = eval("return function (array &\$kept) { for (\$i = 0; \$i < $count; \$i++) \$kept[\$i] = $maker; };");
        // The first time, PHP's table of objects grows too.
        foreach ([0, 1] as $time) {
            $slots = array_fill(0, $count, null);
            $before = memory_get_usage();
            $one($slots);
            $truth[$line + 2] = memory_get_usage() - $before;
        }
    }
    $lines = array_map(fn (string $maker, int $line): string => "\$kept[$line][\$i] = $maker; \$junk = $maker;\n", $makers, array_keys($kept));
    function_exists('interleave') || eval("function interleave(array &\$kept) { for (\$i = 0; \$i < $count; \$i++) {\n" . implode($lines) . '} }');
    $kept = array_map(fn (): array => array_fill(0, $count, null), $kept);
    xhprof_sample_enable(XHPROF_FLAGS_HEAP);
    interleave($kept);
    $live = lines_of('interleave', 'live', 'live_bytes');
    return 100 * max(array_map(fn (int $line): float => abs($live[$line] / $truth[$line] - 1), array_keys($truth)));
}

/** Four lines of the same arithmetic, in the ratio 1:2:3:4. */
function line_error(): float
{
    $line = fn (int $times): string => str_repeat('$x = ($x * 31 + $i) % 65521; ', 10 * $times) . "\n";
    $body = implode(array_map($line, [1, 2, 3, 4]));
    eval("function arithmetic(int \$x) { for (\$i = 0; \$i < 10000; \$i++) {\n$body} return \$x; }");
    ini_set('xhprof.sampling_interval', '1000');
    xhprof_sample_enable();
    for ($end = hrtime(true) + 5e9; hrtime(true) < $end;) {
        arithmetic(1);
    }
    $times = lines_of('arithmetic', 'wall', 'wall_ns');
    $error = fn (int $times_ten): float => abs(($times[$times_ten + 1] ?? 0) / array_sum($times) - $times_ten / 10);
    return 100 * max(array_map($error, [1, 2, 3, 4]));
}

final class Entity
{
    public function __construct(public string $name, public array $tags, public ?self $parent)
    {
    }
}

function walk_seconds(int $bytes): float
{
    global $entities;
    $file = tempnam(sys_get_temp_dir(), 'xhprof');
    xhprof_sample_enable(XHPROF_FLAGS_HEAP);
    for ($entities = [], $i = 0; memory_get_usage() < $bytes; $i++) {
        $entities[] = new Entity("entity $i", $i % 4 ? [] : [$i, "tag $i"], $entities[$i >> 4] ?? null);
    }
    $time = microseconds(1, fn (): ?string => xhprof_save($file));
    unlink($file);
    $entities = null;
    return $time / 1e6;
}

gc_disable();
echo "\nLines and the heap\n\n| Measure | Result |\n| --- | --- |\n";
report('Largest error in a line\'s share of 5000 samples', '%.2f points', line_error());
report('Largest error in a line\'s live bytes, of ten 64 MiB heaps', '%.1f%%', max(array_map(live_error(...), range(1, 10))));
report('The walk of a 102 MiB heap, and of a 1 GiB one', '%.2f s, %.2f s', walk_seconds(intdiv(1 << 30, 10)), walk_seconds(1 << 30));
