--TEST--
A sample can fall on a call through __invoke or __call
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'profile.php';

class Magic
{
    public function __call($name, $arguments)
    {
        usleep(300);
    }
}
[$closure, $magic] = [fn () => usleep(300), new Magic()];
$builtin = usleep(...);
xhprof_sample_enable();
for ($i = 0; $i < 100; $i++) {
    $closure->__invoke();
    $builtin->__invoke(300);
    $magic->anything();
}
var_dump(preg_grep('/__invoke|anything/', $samples = xhprof_sample_disable()), count($samples) > 800);
?>
--EXPECT--
array(0) {
}
bool(true)
