--TEST--
Thousands of deep fibers take few mappings besides their own
--INI--
fiber.stack_size=256K
memory_limit=1G
--FILE--
<?php

require 'profile.php';

function down(int $n): int
{
    return $n === 0 ? Fiber::suspend() : 1 + down($n - 1);
}
$before = count(file('/proc/self/maps'));
xhprof_enable();
for ($fibers = []; count($fibers) < 1500; end($fibers)->start(400)) {
    $fibers[] = new Fiber('down');
}
$added = count(file('/proc/self/maps')) - $before - 2 * count($fibers);
check("$added mappings were added", $added < 400);
array_walk($fibers, fn ($fiber) => $fiber->resume(1));
var_dump(array_unique(array_map(fn ($fiber) => $fiber->getReturn(), $fibers)), xhprof_disable()['down@399==>down@400']['ct']);
?>
--EXPECT--
array(1) {
  [0]=>
  int(401)
}
int(1500)
