--TEST--
A generator is one call per resumption, and none for its creation
--FILE--
<?php

require 'profile.php';

function rows()
{
    yield 1;
    yield 2;
    yield 3;
}
function relay()
{
    yield from rows();
    yield from [4, 5];
}
function consume()
{
    foreach (rows() as $_) {
        leaf();
    }
}
function delegate()
{
    foreach (relay() as $_) {
        leaf();
    }
}
function never_started()
{
    $unused = rows();
}
xhprof_enable();
consume();
delegate();
never_started();
rows()->current();
show(xhprof_disable());
?>
--EXPECT--
Generator::current==>rows 1
consume==>leaf 3
consume==>rows 4
delegate==>leaf 5
delegate==>relay 3
delegate==>rows 4
main()==>Generator::current 1
main()==>consume 1
main()==>delegate 1
main()==>never_started 1
