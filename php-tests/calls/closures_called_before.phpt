--TEST--
Closures that ran before the profile are counted in it, also once their first object is gone
--FILE--
<?php

require 'profile.php';

class A
{
    public static function make(): Closure
    {
        return function () {
            leaf();
        };
    }
}
class B
{
}
function named()
{
    leaf();
}
function all(Closure $kept, Closure $rebound)
{
    $kept();
    $rebound();
    A::make()();
    named(...)();
    named();
    strrev(...)($GLOBALS['argv'][0]);
    strrev($GLOBALS['argv'][0]);
    (eval('return function () { leaf(); };'))();
}
$closures = [fn () => leaf(), Closure::bind(A::make(), null, B::class)];
for ($i = 0; $i < 100; $i++) {
    all(...$closures);
    Closure::bind(A::make(), null, B::class)();
}
foreach ([1, 2] as $profile) {
    xhprof_enable();
    all(...$closures);
    $calls = calls(xhprof_disable());
    echo implode(' ', array_map(fn ($name) => $calls["all==>$name"], ['{closure}', 'A::{closure}', 'B::{closure}', 'named', 'strrev'])), "\n";
}
?>
--EXPECT--
2 1 1 2 2
2 1 1 2 2
