--TEST--
Callees come before their callers, and metrics have the classic order
--FILE--
<?php

require 'profile.php';

function first()
{
    leaf();
}
function second()
{
    first();
}
xhprof_enable(XHPROF_FLAGS_MEMORY | XHPROF_FLAGS_CPU);
first();
second();
$profile = xhprof_disable();
echo implode("\n", array_keys($profile)), "\n", implode(' ', array_keys($profile['main()']));
?>
--EXPECT--
first==>leaf
main()==>first
second==>first
main()==>second
main()==>xhprof_disable
main()
ct wt cpu mu pmu
