--TEST--
A handler that runs inside a compile can be profiled, and can disable and enable
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$noisy = fn ($name) => script("function $name(\$optional = 1, \$required) {}", "$name.php", $folder);
[$first, $second] = [$noisy('first'), $noisy('second')];
function note()
{
    leaf();
}
function restart()
{
    $GLOBALS['profile'] = xhprof_disable();
    xhprof_enable();
    leaf();
}
set_error_handler('note');
xhprof_enable();
require $first;
set_error_handler('restart');
require $second;
leaf();
show(xhprof_disable());
show($profile);
?>
--EXPECTF--
main()==>leaf 2
load::%s/first.php==>note 1
load::%s/second.php==>restart 1
main()==>set_error_handler 1
note==>leaf 1
