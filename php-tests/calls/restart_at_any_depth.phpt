--TEST--
Enable and disable work inside calls, callbacks and destructors
--FILE--
<?php

require 'profile.php';

class Rotator
{
    public function __destruct()
    {
        rotate();
    }
}
function rotate()
{
    $GLOBALS['profiles'][] = xhprof_disable();
    xhprof_enable();
    leaf();
}
function deep()
{
    array_map('rotate', [1]);
    leaf();
}
function job()
{
    leaf();
}
xhprof_enable();
deep();
job();
new Rotator();
job();
$profiles[] = xhprof_disable();
foreach ($profiles as $profile) {
    show($profile);
    echo "--\n";
}
?>
--EXPECT--
array_map==>rotate 1
deep==>array_map 1
main()==>deep 1
--
Rotator::__destruct==>rotate 1
job==>leaf 1
main()==>Rotator::__destruct 1
main()==>job 1
main()==>leaf 2
--
job==>leaf 1
main()==>job 1
main()==>leaf 1
--
