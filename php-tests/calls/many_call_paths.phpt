--TEST--
Eight million call paths keep exact edges in bounded memory, beside a suspended fiber
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory');
}
?>
--FILE--
<?php

require 'profile.php';

function left(int $n)
{
    if ($n > 0) {
        left($n - 1);
        right($n - 1);
    }
}
function right(int $n)
{
    if ($n > 0) {
        left($n - 1);
        right($n - 1);
    }
}
function task()
{
    Fiber::suspend();
    leaf();
}
function launch(Fiber $fiber)
{
    $fiber->start();
}
$fiber = new Fiber('task');
$before = getrusage()['ru_maxrss'];
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS | XHPROF_FLAGS_MEMORY);
left(3);
launch($fiber);
left(22);
$fiber->resume();
$calls = calls(xhprof_disable());
$grown = (getrusage()['ru_maxrss'] - $before) >> 10;
check("memory grew by $grown MB", $grown < 100);
var_dump(array_sum($calls) - 15 - 3 === (1 << 23) - 1, $calls['left@21==>left@22'], $calls['task==>leaf']);
// Nine lefts and up to eleven rights lie between the first left and this one: C(21, 10) orders.
var_dump($calls['left@10==>left@11']);
?>
--EXPECT--
bool(true)
int(1)
int(1)
int(352716)
