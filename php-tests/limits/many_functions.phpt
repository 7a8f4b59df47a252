--TEST--
Functions past the cap share one name, and take no more memory
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory or CPU time');
}
?>
--INI--
memory_limit=1G
--FILE--
<?php

require 'processes.php';

[$added, $saved] = memory_added('for ($i = 0; $i < 400_000; $i++) { eval("function f$i() {}"); ("f$i")(); }');
check("it added $added MB", $added < 50);
$names = $saved['functions']['name'];
$other = array_search(array_search('(other)', $names), $saved['tree']['function']);
// The program's last call, of getrusage(), is new too.
var_dump(count($names), count(preg_grep('/^f\d+$/', $names)) + $saved['tree']['costs'][0][$other]);
?>
--EXPECT--
int(100001)
int(400001)
