--TEST--
A temporary that a throw frees is destroyed under the function that held it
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
function fail()
{
    throw new Error();
}
function holds_temporary()
{
    return [new Guard(), fail()];
}
function holds_variable()
{
    $guard = new Guard();
    fail();
}
function rows()
{
    try {
        yield;
    } finally {
        leaf();
    }
}
function loops()
{
    foreach (rows() as $_) {
        fail();
    }
}
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
foreach (['holds_temporary', 'holds_variable', 'loops'] as $function) {
    try {
        $function();
    } catch (Error) {
        leaf();
    }
}
show(xhprof_disable());
?>
--EXPECT--
Guard::__destruct==>leaf 2
holds_temporary==>Guard::__destruct 1
holds_temporary==>fail 1
holds_variable==>fail 1
loops==>fail 1
loops==>rows 2
main()==>Guard::__destruct 1
main()==>holds_temporary 1
main()==>holds_variable 1
main()==>leaf 3
main()==>loops 1
rows==>leaf 1
