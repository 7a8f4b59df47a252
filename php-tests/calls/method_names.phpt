--TEST--
A method takes its declaring class, and a trait's method the using class
--FILE--
<?php

require 'profile.php';

trait Greets
{
    public function greet()
    {
        leaf();
    }
}
class Base
{
    use Greets {
        greet as hello;
    }

    public function inherited()
    {
        leaf();
    }
}
class Other
{
    use Greets;
}
class Child extends Base
{
    public static function make()
    {
        return new static(1);
    }
}
class Bag extends ArrayObject
{
}
enum Suit: string
{
    case Hearts = 'H';

    public function colour()
    {
        leaf();
    }
}
$anonymous = new class {
    public function run()
    {
        leaf();
    }
};
$derived = new class extends Base {
    public function run()
    {
        leaf();
    }
};
[$bag, $plain] = [new Bag(), new ArrayObject()];
xhprof_enable();
$child = Child::make();
$child->inherited();
$child->greet();
$child->hello();
(new Other())->greet();
$anonymous->run();
$derived->run();
$bag->count();
$plain->count();
Suit::Hearts->colour();
show(xhprof_disable());
?>
--EXPECT--
Base::greet==>leaf 1
Base::hello==>leaf 1
Base::inherited==>leaf 1
Base@anonymous::run==>leaf 1
Other::greet==>leaf 1
Suit::colour==>leaf 1
class@anonymous::run==>leaf 1
main()==>ArrayObject::count 2
main()==>Base::greet 1
main()==>Base::hello 1
main()==>Base::inherited 1
main()==>Base@anonymous::run 1
main()==>Child::make 1
main()==>Other::greet 1
main()==>Suit::colour 1
main()==>class@anonymous::run 1
