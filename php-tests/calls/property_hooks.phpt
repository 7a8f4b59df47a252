--TEST--
Property hooks are counted, also at places that were used before the profile
--SKIPIF--
<?php

if (PHP_VERSION_ID < 80400) {
    exit('skip needs PHP 8.4');
}
?>
--FILE--
<?php

require 'profile.php';

eval('
    class Box {
        public int $size = 1 { get { leaf(); return $this->size; } set { leaf(); $this->size = $value; } }
        public int $twice { get => $this->size * 2; }
        public function read() { return $this->size; }
    }
    class Crate extends Box { public int $size = 1 { get => parent::$size::get() + 1; } }
');
function read(Box $box)
{
    return $box->size;
}
[$box, $crate, $closure] = [new Box(), new Crate(), fn ($box) => $box->twice];
for ($round = 0; $round < 2; $round++) {
    if ($round === 1) {
        xhprof_enable();
    }
    for ($i = 0; $i < 200; $i++) {
        $box->size = $box->size + read($box) * $box->read() * $closure($box) * $crate->size * 0;
    }
}
show(xhprof_disable());
?>
--EXPECT--
Box::$size::get==>leaf 1000
Box::$size::set==>leaf 200
Box::$twice::get==>Box::$size::get 200
Box::read==>Box::$size::get 200
Crate::$size::get==>Box::$size::get 200
main()==>Box::$size::get 200
main()==>Box::$size::set 200
main()==>Box::read 200
main()==>Crate::$size::get 200
main()==>read 200
main()==>{closure} 200
read==>Box::$size::get 200
{closure}==>Box::$twice::get 200
