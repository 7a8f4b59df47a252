--TEST--
Runaway recursion through a builtin ends in an error, even without a memory limit
--SKIPIF--
<?php

if (PHP_ZTS) {
    exit('skip only the proxies manage the stack');
}
?>
--FILE--
<?php

require 'processes.php';

$code = 'function again() { array_map("again", [1]); } xhprof_enable(); again();';
echo substr(php([xhprof(), 'memory_limit=-1', 'fatal_error_backtraces=0'], '-r', $code), 0, 200);
?>
--EXPECTF--
Fatal error: %SMaximum call stack size%sInfinite recursion?%A
