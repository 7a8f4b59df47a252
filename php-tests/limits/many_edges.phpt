--TEST--
Edges past the cap go to (other), and calls and time still add up
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory or CPU time');
}
?>
--INI--
memory_limit=2G
--FILE--
<?php

require 'profile.php';

for ($i = 0; $i < 1500; $i++) {
    eval("function callee$i() {} function caller$i(\$all) { foreach (\$all as \$callee) { \$callee(); } }");
}
$callees = array_map(fn ($i) => "callee$i", range(0, 1499));
$before = getrusage()['ru_maxrss'];
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
for ($i = 0; $i < 1500; $i++) {
    ("caller$i")($callees);
}
$grown = (getrusage()['ru_maxrss'] - $before) >> 10;
$calls = calls(xhprof_disable());
check("memory grew by $grown MB", $grown < 125);
var_dump(array_sum($calls) === 1500 * 1501, count($calls) < 800_000, count(preg_grep('/==>\(other\)$/', array_keys($calls))) > 0);
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
