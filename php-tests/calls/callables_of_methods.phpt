--TEST--
A callable is named for the method that runs, also of a missing method and of an enum's own
--SKIPIF--
<?php

if (PHP_VERSION_ID < 80200) {
    exit('skip on PHP 8.1 the observer does not see the methods of an enum');
}
?>
--FILE--
<?php

require 'profile.php';

class Magic
{
    public function __call($name, $arguments)
    {
        leaf();
    }
    public static function __callStatic($name, $arguments)
    {
        leaf();
    }
}
enum Size: int
{
    case Small = 1;
}
function run(Closure $callable)
{
    $callable(1);
    $callable(1);
}
$callables = [(new Magic())->missing(...), Magic::gone(...), Size::from(...)];
xhprof_enable();
array_map(run(...), $callables);
Size::from($argc);
show(xhprof_disable());
?>
--EXPECT--
Magic::__call==>leaf 2
Magic::__callStatic==>leaf 2
array_map==>run 3
main()==>Size::from 1
main()==>array_map 1
run==>Magic::__call 2
run==>Magic::__callStatic 2
run==>Size::from 2
