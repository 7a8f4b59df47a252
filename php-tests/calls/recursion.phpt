--TEST--
Recursion is numbered by name, direct or mutual
--FILE--
<?php

require 'profile.php';

function even(int $n): bool
{
    return $n === 0 || odd($n - 1);
}
function odd(int $n): bool
{
    return $n !== 0 && even($n - 1);
}
xhprof_enable();
even(4);
odd(1);
show(xhprof_disable());
?>
--EXPECT--
even==>odd 1
even@1==>odd@1 1
main()==>even 1
main()==>odd 1
odd==>even 1
odd==>even@1 1
odd@1==>even@2 1
