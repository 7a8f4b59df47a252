--TEST--
Recursion goes as deep as without the profiler, in a fiber too
--INI--
memory_limit=2G
--FILE--
<?php

require 'profile.php';

function down(int $n): int
{
    return $n === 0 ? 0 : 1 + down($n - 1);
}
function fall(int $n)
{
    $n === 0 ? throw new LogicException('bottom') : fall($n - 1);
}
function pause(int $n): int
{
    return $n === 0 ? Fiber::suspend() : 1 + pause($n - 1);
}
xhprof_enable();
var_dump(down(150_000));
$fibers = [new Fiber('pause'), new Fiber('pause'), new Fiber('pause')];
array_map(fn ($fiber) => $fiber->start(60_000), $fibers);
attempt(fn () => fall(60_000));
$fibers[0]->resume(1);
$profile = xhprof_disable();
$fibers[1]->resume(2);
var_dump($fibers[0]->getReturn(), $fibers[1]->getReturn());
var_dump($profile['down@149999==>down@150000']['ct'], $profile['pause@59999==>pause@60000']['ct']);
?>
--EXPECT--
int(150000)
LogicException: bottom
int(60001)
int(60002)
int(1)
int(3)
