<?php

// Scratch folders, other PHP processes and saved profiles.

require_once __DIR__ . '/profile.php';

/** A new folder that anyone may use, and that is removed when the test ends. */
function scratch(): string
{
    $folder = sys_get_temp_dir() . '/xhprof-test-' . bin2hex(random_bytes(6));
    mkdir($folder);
    chmod($folder, 0777);
    $owner = getmypid();
    // Registered from a shutdown function, so that it runs after those that stop servers.
    register_shutdown_function('register_shutdown_function', function () use ($folder, $owner) {
        if (getmypid() === $owner) {
            exec('rm -rf ' . escapeshellarg($folder));
        }
    });
    return $folder;
}

function script(string $code, string $name = 'script.php', ?string $folder = null): string
{
    $path = ($folder ?? scratch()) . "/$name";
    file_put_contents($path, "<?php $code");
    return $path;
}

function xhprof(): string
{
    return 'extension=' . getenv('XHPROF_EXTENSION');
}

/** The setting that loads one of PHP's own extensions, unless it is built in. */
function load(string $name, string $kind = 'extension'): array
{
    return is_file($file = getenv('PHP_EXTENSIONS') . "/$name.so") ? ["$kind=$file"] : [];
}

function opcache(): array
{
    return [...load('opcache', 'zend_extension'), 'opcache.enable_cli=1', 'opcache.file_update_protection=0'];
}

function php_command(array $settings, array $arguments, string $binary = PHP_BINARY): array
{
    $settings = ['include_path=' . __DIR__, 'pcre.jit=' . ini_get('pcre.jit'), ...$settings];
    return [$binary, '-n', ...array_map(fn ($setting) => "-d$setting", $settings), ...$arguments];
}

/** Runs a command and returns its output and errors together. */
function run(array $command): string
{
    $process = proc_open($command, [['file', '/dev/null', 'r'], ['pipe', 'w'], ['redirect', 1]], $pipes);
    $output = stream_get_contents($pipes[1]);
    proc_close($process);
    return $output;
}

function php(array $settings, string ...$arguments): string
{
    return run(php_command($settings, $arguments));
}

/** Starts a server that is stopped when the test ends. */
function serve(array $command, string $log, int $stop_signal = 15)
{
    $process = proc_open($command, [['file', '/dev/null', 'r'], ['file', $log, 'a'], ['redirect', 1]], $pipes);
    register_shutdown_function(function () use ($process, $stop_signal) {
        proc_terminate($process, $stop_signal);
        proc_close($process);
    });
    return $process;
}

/** Returns the first result that is not falsy. */
function wait_for(string $what, Closure $attempt): mixed
{
    for ($deadline = time() + 60; time() < $deadline; usleep(10_000)) {
        try {
            if ($result = @$attempt()) {
                return $result;
            }
        } catch (Exception) {
            continue;
        }
    }
    exit("Gave up waiting for $what\n");
}

/** Starts PHP's own web server on a free loopback port, and returns its address. */
function web_server(array $settings, string $router): string
{
    $log = scratch() . '/log';
    serve(php_command($settings, ['-S', '127.0.0.1:0', $router]), $log);
    return wait_for('the server', fn () => preg_match('~http://[\d.:]+~', file_get_contents($log), $m) ? $m[0] : null);
}

/** The decoded profiles in a folder, oldest first. */
function saved(string $folder): array
{
    return array_map(fn ($file) => json_decode(file_get_contents($file), true), glob("$folder/*.xhprof.json"));
}

/** The names of a decoded profile's functions, without the reserved ones, compiles and files. */
function names(array $saved): string
{
    $names = preg_grep('/^(load::|eval::|file )/', array_slice($saved['functions']['name'], 3), PREG_GREP_INVERT);
    return implode(' ', $names);
}

/** Runs the `xhprof` command. */
function command(string ...$arguments): string
{
    return run([getenv('XHPROF_COMMAND'), ...$arguments]);
}

/** Settings under which the sampler raises no interrupt. */
function jit(string $mode = 'tracing'): array
{
    return [...opcache(), "opcache.jit=$mode", 'opcache.jit_buffer_size=32M'];
}

/** Runs the code with an automatic profile, and prints its output. Returns the saved profiles. */
function profile_of(string $code, array $settings, string $mode = 'hierarchical'): array
{
    $folder = scratch();
    echo php([xhprof(), "xhprof.output_dir=$folder", "xhprof.auto_start=$mode", ...$settings], script($code));
    return saved("$folder/auto");
}

/** The megabytes that an automatic profile adds to the code's peak, and that profile. */
function memory_added(string $code): array
{
    $program = script("$code echo getrusage()['ru_maxrss'] >> 10;");
    [$folder, $plain] = [scratch(), (int) php(['memory_limit=-1'], $program)];
    $settings = ['memory_limit=-1', xhprof(), "xhprof.output_dir=$folder", 'xhprof.auto_start=hierarchical'];
    return [(int) php($settings, $program) - $plain, ...saved("$folder/auto")];
}
