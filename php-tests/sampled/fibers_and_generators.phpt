--TEST--
A stack goes through fibers and through delegating generators
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

function inner()
{
    yield;
    usleep(30_000);
}
function middle()
{
    yield from inner();
}
function outer()
{
    yield from middle();
}
function task()
{
    Fiber::suspend();
    foreach (outer() as $_) {
        leaf();
    }
}
$fiber = new Fiber('task');
$fiber->start();
xhprof_sample_enable();
$fiber->resume();
echo current(preg_grep('/usleep/', xhprof_sample_disable()));
?>
--EXPECT--
main()==>Fiber::resume==>task==>outer==>middle==>inner==>usleep
