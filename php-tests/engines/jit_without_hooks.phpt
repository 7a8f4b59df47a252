--TEST--
Without hooks JIT is left as it is, and is sampled without harm
--FILE--
<?php

require 'processes.php';

$program = script('
    require "hot_loops.php";
    isset($argv[1]) && ini_set("opcache.jit", $argv[1]);
    $expected = hot_loops();
    xhprof_sample_enable();
    $is_right = hot_loops() === $expected;
    usleep(20_000);
    $seen = array_intersect(["main()==>hot_loops==>halves", "main()==>usleep"], xhprof_disable());
    echo json_encode([$is_right, count($seen), ini_get("opcache.jit")]), "\n";
');
$settings = [xhprof(), 'xhprof.hooks=none', 'xhprof.sampling_interval=100'];
echo php([...$settings, ...jit('tracing')], $program), php([...$settings, ...jit('function')], $program);
echo php([...$settings, ...jit('function')], $program, 'tracing');
?>
--EXPECT--
[true,2,"tracing"]
[true,2,"function"]
[true,2,"tracing"]
