--TEST--
A destructor hangs where PHP's own backtrace puts it
--FILE--
<?php

require 'profile.php';

class Guard
{
    public function __destruct()
    {
        leaf();
    }
}
class Holder
{
    public function __destruct()
    {
        $inner = new Guard();
    }
}
function on_return()
{
    $guard = new Guard();
    $holder = new Holder();
}
function on_unset()
{
    $guard = new Guard();
    unset($guard);
    leaf();
}
function cleanup()
{
    try {
        yield;
    } finally {
        leaf();
    }
}
function abandon()
{
    $rows = cleanup();
    $rows->current();
}
function outer()
{
    on_return();
    on_unset();
    abandon();
}
xhprof_enable();
outer();
show(xhprof_disable());
?>
--EXPECT--
Generator::current==>cleanup 1
Guard::__destruct==>leaf 3
abandon==>Generator::current 1
cleanup==>leaf 1
main()==>outer 1
on_unset==>Guard::__destruct 1
on_unset==>leaf 1
outer==>Guard::__destruct 2
outer==>Holder::__destruct 1
outer==>abandon 1
outer==>cleanup 1
outer==>on_return 1
outer==>on_unset 1
