--TEST--
XHPROF_FLAGS_NO_BUILTINS gives a builtin's time and callbacks to its caller
--FILE--
<?php

require 'profile.php';

function work()
{
    array_map('leaf', [1, 2]);
    usleep(5000);
}
work();
xhprof_enable();
xhprof_disable();
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
work();
$profile = xhprof_disable();
echo implode("\n", array_keys($profile)), "\n";
var_dump($profile['work==>leaf']['ct'], $profile['main()==>work']['wt'] >= 5000);
?>
--EXPECT--
work==>leaf
main()==>work
main()
int(2)
bool(true)
