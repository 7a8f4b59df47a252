--TEST--
Long names and names that are not UTF-8 stay whole
--FILE--
<?php

require 'profile.php';

[$long, $latin] = [str_repeat('é', 400), "caf\xe9"];
eval("function $long() { leaf(); } function $latin() { leaf(); }");
xhprof_enable();
$long();
$latin();
var_dump(array_keys(calls(xhprof_disable())) === ["$latin==>leaf", "main()==>$latin", "main()==>$long", "$long==>leaf"]);
?>
--EXPECT--
bool(true)
