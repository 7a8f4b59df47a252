--TEST--
No name, place or count of one request reaches the next: changed files, opcache resets, forks and fatal errors
--SKIPIF--
<?php

if (PHP_VERSION_ID < 80200) {
    exit('skip PHP 8.1 itself fails on some of these programs');
}
?>
--FILE--
<?php

require 'processes.php';
require 'random_programs.php';

$folder = scratch();
$page = script('
    require "profile.php";
    require "random_programs.php";
    ["seed" => $seed, "file" => $file, "then" => $then] = $_GET;
    require $file;
    $child = $then === "fork" ? pcntl_fork() : null;
    [$paths, $entry, $class] = [[], "P$seed\\\\f0", "P$seed\\\\C$seed"];
    xhprof_enable();
    for ($fuel = 1; $fuel <= 6; $fuel++) {
        try {
            $entry("main()", $fuel, false);
        } catch (Exception) {
        }
    }
    $calls = calls(xhprof_disable());
    check("counts", $calls === RandomProgram::edges($paths));
    xhprof_enable();
    $class::run()();
    xhprof_save("$file." . ($child === 0 ? "child" : "parent"));
    xhprof_enable();
    match (true) {
        $child === 0 => posix_kill(getmypid(), SIGKILL),
        $then === "fork" => pcntl_wait($status),
        $then === "reset" => opcache_reset(),
        $then === "fatal" => @eval("class Twice {} class Twice {}"),
        default => null,
    };
');
$engines = ['plain' => [], 'opcache' => opcache()];
// Valgrind finds fault with PHP's own JIT.
$engines['JIT'] = getenv('USE_ZEND_ALLOC') === '0' ? opcache() : jit();
foreach ($engines as $engine => $settings) {
    $settings = [...$settings, ...load('posix'), xhprof(), 'opcache.revalidate_freq=0', 'display_errors=0'];
    $server = web_server($settings, $page);
    $fetch = stream_context_create(['http' => ['ignore_errors' => true]]);
    $random = new Random\Randomizer(new Random\Engine\Mt19937(1));
    foreach (range(1, 120) as $request) {
        // Few names, all of one length, so that after a reset others lie at the same addresses.
        [$seed, $line, $file] = [$random->getInt(10, 13), $random->getInt(1, 2), "$folder/{$random->getInt(1, 2)}.php"];
        $then = ['nothing', 'reset', 'fork', 'fatal'][$random->getInt(0, 3)];
        $program = RandomProgram::source($other = $random->getInt(20, 22));
        $source = str_replace("P$other", "P$seed", strtr($program, "\n", ' ')) . str_repeat("\n", $line)
            . "class C$seed { static function run() { return function () { \\leaf(); }; } }";
        file_put_contents($file, "<?php $source");
        touch($file, 1_700_000_000 + $request);
        echo file_get_contents("$server/?" . http_build_query(compact('seed', 'file', 'then')), false, $fetch);

        foreach ($then === 'fork' ? ['parent', 'child'] : ['parent'] as $process) {
            ['functions' => $functions, 'files' => $files] = json_decode(file_get_contents("$file.$process"), true);
            unlink("$file.$process");
            $place = fn (int $id) => [$files[$functions['file'][$id]], $functions['line'][$id]];
            check("$engine, request $request", $functions['name'][3] === "P$seed\\C$seed::run"
                && str_starts_with($functions['name'][4], "P$seed\\C$seed::")
                && [$place(3), $place(4)] === [[$file, $line + 1], [$file, $line + 1]]);
        }
    }
    echo "$engine: $request requests\n";
}
?>
--EXPECT--
plain: 120 requests
opcache: 120 requests
JIT: 120 requests
