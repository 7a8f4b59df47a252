--TEST--
A profile can start and stop inside a fiber
--FILE--
<?php

require 'profile.php';

function outside()
{
    leaf();
}
function task()
{
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
    pause();
    leaf();
    show(xhprof_disable());
}
function pause()
{
    Fiber::suspend();
}
$fiber = new Fiber('task');
$fiber->start();
outside();
$fiber->resume();
?>
--EXPECT--
main()==>leaf 1
main()==>outside 1
main()==>pause 1
outside==>leaf 1
