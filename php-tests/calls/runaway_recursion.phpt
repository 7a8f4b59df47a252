--TEST--
Runaway recursion ends at the memory limit, and the profile can still be collected
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip needs the memory manager of PHP');
}
?>
--INI--
memory_limit=16M
--FILE--
<?php

require 'profile.php';

function forever(int $n): int
{
    return 1 + forever($n + 1);
}
register_shutdown_function(function () {
    $profile = xhprof_disable();
    var_dump($profile['forever@79999==>forever@80000']['ct']);
});
xhprof_enable();
forever(0);
?>
--EXPECTF--
Fatal error: Allowed memory size of 16777216 bytes exhausted%s
%Aint(1)
