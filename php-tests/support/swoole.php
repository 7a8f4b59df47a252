<?php

// For the tests of Swoole, or of OpenSwoole. The variable SWOOLE names its extension file.

require_once __DIR__ . '/processes.php';

function skip_without_swoole(): void
{
    if (!is_file((string) getenv('SWOOLE'))) {
        exit('skip needs the path of a swoole.so in SWOOLE');
    }
}

/**
 * Runs the code under each source of calls, and prints each distinct output once.
 * It gets the functions `together()`, `start()` and `pause()`.
 */
function beside_swoole(string $code, array $settings = []): void
{
    $program = script('
        require "profile.php";
        define("SWOOLE", extension_loaded("swoole") ? "Swoole" : "OpenSwoole");
        const COROUTINE = SWOOLE . "\Coroutine";
        function start(callable $work, ...$arguments) { (COROUTINE)::create($work, ...$arguments); }
        function pause(int $ms) {
            SWOOLE === "Swoole" ? (COROUTINE)::sleep($ms / 1e3) : (COROUTINE)::usleep($ms * 1000);
        }
        function together(callable $work) {
            $scheduler = new (COROUTINE . "\Scheduler")();
            $scheduler->add($work);
            $scheduler->start();
        }
        register_shutdown_function("register_shutdown_function", fn () => print "ended\n");
        ' . $code);
    // Beside OpenSwoole, JIT leaves only sampling.
    $is_open = str_contains(basename(getenv('SWOOLE')), 'openswoole');
    $engines = $is_open && !str_contains($code, 'xhprof_sample_enable')
        ? [[], ...(PHP_VERSION_ID >= 80300 ? [['openswoole.use_fiber_context=1']] : [])]
        : [[], jit('tracing'), jit('function')];
    $outputs = [];
    foreach ($engines as $engine) {
        $all = [...load('curl'), 'extension=' . getenv('SWOOLE'), xhprof(), ...$engine, ...$settings];
        $process = proc_open(php_command($all, [$program]), [1 => ['pipe', 'w'], ['redirect', 1]], $pipes);
        $outputs[] = stream_get_contents($pipes[1]) . 'status ' . proc_close($process) . "\n";
    }
    echo implode("or\n", array_unique($outputs));
}
