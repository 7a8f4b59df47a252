--TEST--
Fibers that each start the next take bounded memory, and every call is counted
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

[$added, $saved] = memory_added('
    function poll(int $left) {
        $GLOBALS["next"] = new Fiber(function () use ($left) { Fiber::suspend(); $left > 1 && poll($left - 1); });
        $GLOBALS["next"]->start();
    }
    for (poll(200_000); $next->isSuspended();) { ($fiber = $next)->resume(); }
');
check("it added $added MB", $added < 30);
$calls = fn (string $name) => array_sum(array_intersect_key(
    $saved['tree']['costs'][0],
    array_intersect($saved['tree']['function'], array_keys($saved['functions']['name'], $name)),
));
var_dump($calls('poll'), $calls('(truncated)') > 0);
?>
--EXPECT--
int(200000)
bool(true)
