--TEST--
Fibers can be suspended across enable and disable, nested and destroyed
--FILE--
<?php

require 'profile.php';

function inner()
{
    try {
        Fiber::suspend();
    } finally {
        leaf();
    }
}
function task()
{
    while (true) {
        step();
    }
}
function step()
{
    Fiber::suspend();
    $nested = new Fiber('inner');
    $nested->start();
    unset($nested);
}
function drive(Fiber $fiber)
{
    $fiber->resume();
}
$fiber = new Fiber('task');
$fiber->start();
for ($i = 0; $i < 2; $i++) {
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
    drive($fiber);
    drive($fiber);
    show(xhprof_disable());
}
unset($fiber);
?>
--EXPECT--
drive==>inner 1
drive==>step 2
inner==>leaf 2
main()==>drive 2
step==>inner 1
drive==>inner 1
drive==>step 2
inner==>leaf 2
main()==>drive 2
step==>inner 1
