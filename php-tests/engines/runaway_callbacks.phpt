--TEST--
Runaway recursion through a builtin or a magic method ends in an error, even without a memory limit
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
$mixed = 'class A { function __toString() { return text($this); } } function text($a) { return "<$a>"; }'
    . 'xhprof_enable(); text(new A());';
foreach ([$code, $mixed] as $program) {
    $output = php([xhprof(), 'memory_limit=-1', 'fatal_error_backtraces=0'], '-r', $program);
    echo strtok($output, "\n"), "\n";
}
?>
--EXPECTF--
Fatal error: %SMaximum call stack size%sInfinite recursion?%s
Fatal error: %SMaximum call stack size%sInfinite recursion?%s
