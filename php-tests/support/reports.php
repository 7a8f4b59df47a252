<?php

// Profiles programs and sites in every mode, and reads the command's reports on them.

require_once __DIR__ . '/servers.php';

/** Every way in which a profile learns of calls and stacks. */
function modes(): array
{
    $sampled = ['xhprof.auto_start=sampled', 'xhprof.sampling_interval=1000'];
    return [
        'hierarchical' => ['xhprof.auto_start=hierarchical'],
        'hierarchical under JIT' => ['xhprof.auto_start=hierarchical', ...jit()],
        'sampled' => $sampled,
        'sampled under JIT, without hooks' => [...$sampled, ...jit(), 'xhprof.hooks=none'],
    ];
}

/** Prints what `$observe` prints for the first mode, and for any other that differs. */
function in_every_mode(Closure $observe): void
{
    foreach (modes() as $name => $settings) {
        ob_start();
        $observe([xhprof(), 'xhprof.collect_additional_info=1', ...$settings]);
        $output = ob_get_clean();
        echo isset($first) ? ($output === $first ? '' : "DIFFERENT when $name:\n$output") : $first = $output;
    }
}

function extensions(string ...$names): array
{
    return array_merge(...array_map(load(...), $names));
}

/** Runs PHP, prints its output, and returns the path of its profile. */
function record(array $settings, string ...$arguments): string
{
    $folder = scratch();
    echo php([...$settings, "xhprof.output_dir=$folder"], ...$arguments);
    return glob("$folder/auto/*.xhprof.json")[0];
}

function report(string $file, string ...$options): array
{
    return json_decode(command('report', $file, '--json', ...$options), true, flags: JSON_THROW_ON_ERROR);
}

function route(string $file): string
{
    return array_column(report($file)['run']['labels'], 1, 0)['route'] ?? 'no route';
}

/** `3× what → status at file:line in file:line`. */
function describe_operation(array $operation): string
{
    $text = "{$operation['cost']['calls']}× " . preg_replace('~//127.0.0.1:\d+~', '//api', $operation['shape']);
    $text .= $operation['statuses'] ? ' → ' . implode(', ', array_keys($operation['statuses'])) : '';
    foreach ($operation['issuers'] as $issuer) {
        $text .= ' at ' . basename($issuer['file'] ?? '') . ":{$issuer['call_line']}";
        $text .= $issuer['looped_in'] ? ' in ' . basename($issuer['looped_in']['file']) . ":{$issuer['loop_line']}" : '';
    }
    return $text;
}

/** Prints the operations of one kind, sorted. Returns their times in milliseconds, by their shapes. */
function show_io(string $file, string $kind, string $except = '/^$/'): array
{
    $is_shown = fn ($operation) => $operation['kind'] === $kind && !preg_match($except, $operation['shape']);
    $operations = array_filter(report($file, '--io')['io'], $is_shown);
    $lines = array_map(describe_operation(...), $operations);
    sort($lines);
    echo implode(array_map(fn ($line) => "$line\n", $lines));
    return array_map(fn ($cost) => $cost['wall_ns'] / 1e6, array_column($operations, 'cost', 'shape'));
}

/** Prints what the first report points out as repeated, apart from waits. */
function show_repeats(string $file): void
{
    $report = report($file);
    foreach ([...$report['repeated_queries'], ...$report['repeated_io']] as $operation) {
        echo $operation['kind'] === 'wait' ? '' : describe_operation($operation) . "\n";
    }
}

/** The milliseconds of each kind. */
function split(string $file): array
{
    $parts = report($file)['split'];
    check('the split adds up to 100%', array_sum(array_column($parts, 'percent')) === 100);
    return array_map(fn ($nanoseconds) => $nanoseconds / 1e6, array_column($parts, 'wall_ns', 'kind'));
}

/** The sorted names of the sections of these kinds that hold at least so many milliseconds. */
function sections(string $file, array $kinds, int $milliseconds = 10): string
{
    $is_shown = fn ($row) => in_array($row['kind'], $kinds) && $row['inclusive']['wall_ns'] >= $milliseconds * 1e6;
    $names = array_column(array_filter(report($file)['functions'], $is_shown), 'name');
    sort($names);
    return implode(', ', $names);
}

function verdict(string $file, string $rule): string
{
    $result = json_decode(command('check', $file, '--rule', $rule, '--json'), true)['rules'][0];
    return "$rule: {$result['result']}\n";
}

/** Serves a site. The result asks for a page, and returns the path of its profile. */
function site(array $settings, string $router): Closure
{
    $folder = scratch();
    $address = web_server([...$settings, "xhprof.output_dir=$folder", 'include_path=/usr/share/php'], $router);
    return function (string $target, int $status = 200) use ($folder, $address): string {
        $known = glob("$folder/auto/*.xhprof.json");
        $context = stream_context_create(['http' => ['ignore_errors' => true, 'follow_location' => false]]);
        $stream = fopen("$address$target", 'r', false, $context);
        [$line, $body] = [stream_get_meta_data($stream)['wrapper_data'][0], stream_get_contents($stream)];
        check("$target gives $status, and not $line: " . substr($body, 0, 300), str_contains($line, " $status "));
        return wait_for('the profile', fn () => current(array_diff(glob("$folder/auto/*.xhprof.json"), $known)));
    };
}

function skip_without_heap(): void
{
    echo getenv('USE_ZEND_ALLOC') === '0' ? 'skip the heap is not recorded here' : '';
}

/** Each line's own cost by `file:line`, the costliest first. */
function lines(string $file, string $metric): array
{
    $costs = [];
    foreach (report($file, '--lines', '--metric', $metric)['lines'] as $line) {
        $own = $line['self']["{$metric}_bytes"] ?? $line['self']["{$metric}_ns"];
        $costs[basename($line['file'] ?? '') . ":{$line['number']}"] ??= $own;
    }
    return $costs;
}

function is_near(int|float $value, int|float $truth, float $share = 0.1): bool
{
    return abs($value - $truth) <= $share * $truth;
}

/** The rows of a run's timeline whose names match, with their times in milliseconds. */
function timeline(string $file, string $pattern): array
{
    $in_milliseconds = fn ($row) => $row + [
        'start' => $row['start_ns'] / 1e6,
        'end' => $row['end_ns'] / 1e6,
        'wall' => $row['wall_ns'] / 1e6,
    ];
    $rows = array_filter(report($file, '--timeline')['timeline'], fn ($row) => preg_match($pattern, $row['name']));
    return array_map($in_milliseconds, array_values($rows));
}

/** What `xhprof top` shows, once that is so many processes. */
function top(string $folder, int $processes): array
{
    return wait_for("$processes processes in top", function () use ($folder, $processes) {
        $shown = json_decode(command('top', $folder, '--json'), true)['processes'];
        return count($shown) === $processes ? $shown : null;
    });
}

function findings(string $file): string
{
    return implode(', ', array_column(report($file)['findings'], 'kind')) ?: 'no findings';
}
