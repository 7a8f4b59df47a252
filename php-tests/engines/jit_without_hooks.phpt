--TEST--
Without hooks JIT is made safe to interrupt, and else sampling is refused
--SKIPIF--
<?php

if (PHP_VERSION_ID < 80200) {
    exit('skip the traces of PHP 8.1 are never safe to interrupt');
}
?>
--FILE--
<?php

require 'processes.php';

$settings = [xhprof(), ...opcache(), 'opcache.jit_buffer_size=16M', 'xhprof.hooks=none', 'xhprof.sampling_interval=100'];
$program = script('
    require "hot_loops.php";
    isset($argv[1]) && ini_set("opcache.jit", $argv[1]);
    $expected = hot_loops();
    xhprof_sample_enable();
    echo json_encode([hot_loops() === $expected, count(xhprof_disable() ?? []) > 0, ini_get("opcache.jit")]), "\n";
');
echo php([...$settings, 'opcache.jit=tracing'], $program), php([...$settings, 'opcache.jit=function'], $program);
echo php([...$settings, 'opcache.jit=tracing'], $program, 'function');
?>
--EXPECTF--
[true,true,"1154"]
[true,true,"1105"]

Warning: xhprof_sample_enable(): cannot sample: this JIT mode must not be interrupted%s
[true,false,"function"]
