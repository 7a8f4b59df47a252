--TEST--
Closures and callables that reuse each other's memory stay apart
--FILE--
<?php

require 'profile.php';

class A
{
    public function make()
    {
        return function () {
            leaf();
        };
    }

    public function method()
    {
        leaf();
    }
}
class B
{
}
function one()
{
    leaf();
}
function two()
{
    leaf();
}
[$a, $b] = [new A(), new B()];
$free = function () {
    leaf();
};
xhprof_enable();
for ($i = 0; $i < 200; $i++) {
    foreach (['one', 'two', 'pi'] as $name) {
        $callable = $name(...);
        $callable();
        unset($callable);
    }
    one();
    $a->method(...)();
    $a->make()();
    $free->call($a);
    $free->call($b);
}
foreach (calls(xhprof_disable()) as $edge => $count) {
    echo str_ends_with($edge, 'leaf') ? '' : "$edge $count\n";
}
?>
--EXPECT--
Closure::call==>A::{closure} 200
Closure::call==>B::{closure} 200
main()==>A::make 200
main()==>A::method 200
main()==>A::{closure} 200
main()==>Closure::call 400
main()==>one 400
main()==>pi 200
main()==>two 200
