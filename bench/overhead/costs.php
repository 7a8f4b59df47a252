<?php

// The fixed costs of a profile, and how true the sampler's figures are.

declare(strict_types=1);

require __DIR__ . '/measures.php';

/** Starts a profile of `$count` call paths, each of them an edge of its own. */
function record_paths(int $count): void
{
    $width = (int) round(sqrt($count));
    if (!function_exists("outer{$count}_0")) {
        $calls = implode(array_map(fn (int $i): string => "inner{$count}_$i(1);", range(1, $width - 1)));
        for ($i = 0; $i < $width; $i++) {
            eval("function inner{$count}_$i(int \$x) { return \$x; } function outer{$count}_$i() { $calls }");
        }
    }
    xhprof_enable();
    for ($i = 0; $i < $width; $i++) {
        ("outer{$count}_$i")();
    }
}

function spin(int $rounds): int
{
    for ($x = 0; $rounds > 0; $rounds--) {
        $x = ($x * 31 + $rounds) % 65521;
    }
    return $x;
}

function step(int $x): int
{
    return $x + 1;
}

function call_often(int $rounds): void
{
    while ($rounds-- > 0) {
        step($rounds);
    }
}

/** The largest gap between a part's share of the samples and its share of the measured time. */
function share_error(): float
{
    ini_set('xhprof.sampling_interval', '1000');
    $text = str_repeat('x', 30_000);
    $spent = ['spin' => 0, 'call_often' => 0, 'sha1' => 0, 'usleep' => 0];
    xhprof_sample_enable();
    while (array_sum($spent) < 5e9) {
        foreach (['spin' => mt_rand(1, 60_000), 'call_often' => 9000, 'sha1' => $text, 'usleep' => 70] as $part => $x) {
            $start = hrtime(true);
            $part($x);
            $spent[$part] += hrtime(true) - $start;
        }
    }
    $samples = xhprof_sample_disable();
    $error = fn (string $part): float => abs(
        count(preg_grep("/==>$part\\b/", $samples)) / count($samples) - $spent[$part] / array_sum($spent),
    );
    return 100 * max(array_map($error, array_keys($spent)));
}

/** The sampled weight of many requests that are shorter than the interval, over their true time. */
function short_request_weight(): float
{
    ini_set('xhprof.sampling_interval', '10000');
    [$samples, $spent] = [0, 0];
    for ($request = 0; $request < 10_000; $request++) {
        $start = hrtime(true);
        xhprof_sample_enable();
        usleep(2000);
        $samples += count(xhprof_sample_disable());
        $spent += hrtime(true) - $start;
        usleep(mt_rand(0, 500));
    }
    return $samples * 1e7 / $spent;
}

/** The microseconds that query shapes add to `$work`. */
function added_by_shapes(Closure $work): float
{
    $time = function (string $setting) use ($work): float {
        ini_set('xhprof.collect_additional_info', $setting);
        return microseconds(7, fn (): array => [xhprof_enable(), $work(), xhprof_disable()]);
    };
    return $time('1') - $time('0');
}

echo "\nFixed costs and accuracy\n\n| Measure | Result |\n| --- | --- |\n";
$empty = fn (int $flags): float => microseconds(10_001, fn (): array => [xhprof_enable($flags), xhprof_disable()]);
report('Enable and disable', '%.1f µs', $empty(0));
report('Enable and disable, with CPU and memory', '%.1f µs', $empty(XHPROF_FLAGS_CPU | XHPROF_FLAGS_MEMORY));
$sampled = fn (): array => [xhprof_sample_enable(), xhprof_sample_disable()];
report('Enable and disable, sampled', '%.1f µs', microseconds(10_001, $sampled));
report('The same when the timer thread must be woken', '%.1f µs', microseconds(201, $sampled, function (): void {
    ini_set('xhprof.sampling_interval', '1000');
    usleep(3000);
}));
foreach ([10_000, 100_000] as $paths) {
    $time = microseconds(11, xhprof_disable(...), fn () => record_paths($paths));
    report("xhprof_disable() of $paths call paths", '%.1f ms, %d ns a path', $time / 1000, $time * 1000 / $paths);
}
$file = tempnam(sys_get_temp_dir(), 'xhprof');
$time = microseconds(21, fn (): ?string => xhprof_save($file), fn () => record_paths(20_000));
report('xhprof_save() of 20000 call paths', '%.1f ms', $time / 1000);
unlink($file);

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE items (id INT, name TEXT)');
$insert = 'INSERT INTO items VALUES ' . str_repeat("(1234567, 'some name'), ", 43_700) . "(0, '')";
report('Added by the shape of a 1 MB insert', '%.1f ms', added_by_shapes(
    fn (): array => [$database->exec($insert . ' -- ' . hrtime(true)), $database->exec('DELETE FROM items')],
) / 1000);
report('Added by the shapes of 100000 small queries', '%.0f ms', added_by_shapes(function () use ($database): void {
    for ($id = 0; $id < 100_000; $id++) {
        $database->query("SELECT name FROM items WHERE id = $id AND name <> 'x'");
    }
}) / 1000);

$columns = implode(', ', array_map(fn (int $number): string => "t0.name AS name_$number", range(1, 60)));
$statement = $database->prepare("SELECT $columns FROM items t0 WHERE t0.id = ?");
$execute = function () use ($statement): void {
    for ($id = 0; $id < 100_000; $id++) {
        $statement->execute();
    }
};
ini_set('xhprof.collect_additional_info', '1');
foreach (['' => xhprof_enable(...), ', sampled' => xhprof_sample_enable(...)] as $mode => $enable) {
    $profiled = microseconds(15, fn (): array => [$enable(), $execute(), xhprof_disable()]);
    report("Added to a wide statement that is executed again$mode", '%.2f µs', ($profiled - microseconds(15, $execute)) / 1e5);
}

report('Largest error in a function\'s share of 5000 samples', '%.2f points', share_error());
report('Weight of 10000 requests of 2 ms at 10 ms, over their time', '%.3f', short_request_weight());
