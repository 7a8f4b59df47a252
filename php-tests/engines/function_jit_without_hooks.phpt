--TEST--
Sampling is refused where nothing could take its ticks safely
--FILE--
<?php

require 'processes.php';

$settings = [xhprof(), ...opcache(), 'opcache.jit_buffer_size=16M', 'xhprof.hooks=none'];
$program = script('isset($argv[1]) && ini_set("opcache.jit", $argv[1]); xhprof_sample_enable(); echo json_encode(is_array(xhprof_disable())), "\n";');
echo php([...$settings, 'opcache.jit=tracing'], $program), php([...$settings, 'opcache.jit=1105'], $program);
echo php([...$settings, 'opcache.jit=function'], $program), php([...$settings, 'opcache.jit=tracing'], $program, '1235');
?>
--EXPECTF--
true
true

Warning: xhprof_sample_enable(): cannot sample: function JIT must not be interrupted%s
false

Warning: xhprof_sample_enable(): cannot sample: function JIT must not be interrupted%s
false
