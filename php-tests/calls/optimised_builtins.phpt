--TEST--
Builtins that newer PHPs call without a frame are seen
--FILE--
<?php

require 'profile.php';

function tidy($text)
{
    return implode(',', [trim($text), min(1, $text), str_contains($text, 'a')]);
}
for ($i = 0; $i < 300; $i++) {
    tidy("$i");
}
xhprof_enable();
for ($i = 0; $i < 300; $i++) {
    tidy("$i");
}
show(xhprof_disable());
?>
--EXPECT--
main()==>tidy 300
tidy==>implode 300
tidy==>min 300
tidy==>str_contains 300
tidy==>trim 300
