--TEST--
Either disable function stops either mode
--FILE--
<?php

require 'profile.php';

xhprof_enable();
var_dump(array_key_last(xhprof_sample_disable()));
xhprof_sample_enable();
var_dump(is_array(xhprof_disable()), xhprof_sample_disable());
?>
--EXPECT--
string(6) "main()"
bool(true)
NULL
