--TEST--
JIT stays on and gets the observer; with the proxies it cannot be switched on
--SKIPIF--
<?php

if (PHP_ZTS) {
    exit('skip ZTS always gets the observer');
}
?>
--FILE--
<?php

require 'processes.php';

$report = script('
    ob_start();
    (new ReflectionExtension("xhprof"))->info();
    preg_match("/Hooks => (.*)\nHooks chosen because => (.*)/", ob_get_clean(), $row);
    isset($argv[1]) && ini_set("opcache.jit", "tracing");
    echo "$row[1], $row[2]. JIT: ", json_encode(opcache_get_status()["jit"]["on"]), "\n";
');
$base = [xhprof(), ...opcache(), 'opcache.jit_buffer_size=16M'];
echo php([...$base, 'opcache.jit=tracing'], $report);
echo php([...$base, 'opcache.jit=tracing', 'xhprof.hooks=none'], $report);
echo php([...$base, 'opcache.jit=tracing', 'xhprof.hooks=proxy'], $report);
echo php([...$base, 'opcache.jit=disable', 'xhprof.hooks=observer'], $report);
echo php([...$base, 'opcache.jit=off'], $report, 'switch');
?>
--EXPECTF--
observer, JIT is on. JIT: true
none, xhprof.hooks asks for it. JIT: true
proxy, xhprof.hooks asks for it. JIT: false
observer, xhprof.hooks asks for it. JIT: false

Warning: Cannot change opcache.jit setting at run-time (JIT is disabled) in %s
proxy, JIT is off and this PHP is not thread-safe. JIT: false
