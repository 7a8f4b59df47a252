--TEST--
A magic call is named for the method that runs, however it is reached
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
    public function __get($name)
    {
        leaf();
    }
    public function __invoke()
    {
        leaf();
    }
    public function __toString()
    {
        leaf();
        return '';
    }
}
$magic = new Magic();
$closure = function () {
    leaf();
};
$callable = $magic->third(...);
xhprof_enable();
$magic->first();
$magic->second();
$callable();
array_map([$magic, 'fourth'], [1]);
Magic::fifth();
$magic->property;
$magic();
$text = "$magic";
$closure->__invoke();
show(xhprof_disable());
?>
--EXPECT--
Magic::__call==>leaf 4
Magic::__callStatic==>leaf 1
Magic::__get==>leaf 1
Magic::__invoke==>leaf 1
Magic::__toString==>leaf 1
array_map==>Magic::__call 1
main()==>Magic::__call 3
main()==>Magic::__callStatic 1
main()==>Magic::__get 1
main()==>Magic::__invoke 1
main()==>Magic::__toString 1
main()==>array_map 1
main()==>{closure} 1
{closure}==>leaf 1
