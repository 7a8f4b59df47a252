--TEST--
A shutdown function collects the profile after a fatal error in a fiber's callback
--FILE--
<?php

require 'profile.php';

function broken()
{
    eval('class Twice {} class Twice {}');
}
function task()
{
    array_map('broken', [1]);
}
function outer()
{
    (new Fiber('task'))->start();
}
function at_end()
{
    leaf();
    show(xhprof_disable());
}
register_shutdown_function('at_end');
xhprof_enable();
outer();
?>
--EXPECTF--
Fatal error: Cannot %Sdeclare class Twice%a
Fiber::start==>task 1
array_map==>broken 1
at_end==>leaf 1
main()==>at_end 1
main()==>outer 1
outer==>Fiber::__construct 1
outer==>Fiber::start 1
task==>array_map 1
