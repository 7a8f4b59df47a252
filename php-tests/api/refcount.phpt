--TEST--
A returned array has a refcount of 1, even an empty one
--FILE--
<?php

require 'profile.php';

function first_line(array $array)
{
    ob_start();
    debug_zval_dump($array);
    return strtok(ob_get_clean(), "\n") . "\n";
}
// The parameter and the argument of debug_zval_dump() each add one, as for this fresh array.
echo first_line(array_flip([uniqid()]));
xhprof_enable();
echo first_line(xhprof_disable());
ini_set('xhprof.sampling_interval', '3600000000');
xhprof_sample_enable();
echo first_line(xhprof_sample_disable());
?>
--EXPECT--
array(1) refcount(2){
array(2) refcount(2){
array(0) refcount(2){
