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
    return spin(1) + forever($n + 1);
}
register_shutdown_function(function () {
    $profile = xhprof_disable();
    var_dump($profile['forever@49999==>forever@50000']['ct']);
});
xhprof_enable();
// In a fiber, since PHP's main stack would have no room left to call the shutdown function.
(new Fiber('forever'))->start(0);
?>
--EXPECTF--
Fatal error: Allowed memory size of 16777216 bytes exhausted%s
%Aint(1)
