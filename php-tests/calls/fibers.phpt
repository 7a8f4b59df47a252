--TEST--
A fiber's calls hang under the call that started it, and it pays nothing while suspended
--FILE--
<?php

require 'profile.php';

function task_a()
{
    Fiber::suspend();
    leaf();
}
function task_b()
{
    Fiber::suspend();
    usleep(20_000);
}
function outside()
{
    usleep(30_000);
}
[$a, $b] = [new Fiber('task_a'), new Fiber('task_b')];
xhprof_enable();
$a->start();
$b->start();
outside();
$a->resume();
$b->resume();
$profile = xhprof_disable();
show($profile);
$wall = array_map(fn ($metrics) => $metrics['wt'], $profile);
var_dump($wall['Fiber::start==>task_b'] >= 20_000);
var_dump($wall['Fiber::start==>task_a'] + $wall['Fiber::start==>task_b'] + 30_000 <= $wall['main()']);
?>
--EXPECT--
Fiber::start==>task_a 1
Fiber::start==>task_b 1
main()==>Fiber::resume 2
main()==>Fiber::start 2
main()==>outside 1
outside==>usleep 1
task_a==>Fiber::suspend 1
task_a==>leaf 1
task_b==>Fiber::suspend 1
task_b==>usleep 1
bool(true)
bool(true)
