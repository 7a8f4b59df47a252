--TEST--
The profile can be collected when the program has used all of its memory
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip needs the memory manager of PHP');
}
?>
--INI--
memory_limit=8M
--FILE--
<?php

require 'profile.php';

function hoard()
{
    while (true) {
        $GLOBALS['hoard'] = [$GLOBALS['hoard'] ?? null];
    }
}
function down(int $n)
{
    $n === 0 ? leaf() : down($n - 1);
}
function at_end()
{
    $profile = xhprof_disable();
    echo count($profile), ' ', $profile['main()==>hoard']['ct'], ' ', $profile['main()==>at_end']['ct'];
}
register_shutdown_function('at_end');
xhprof_enable();
down(20_000);
hoard();
?>
--EXPECTF--
Fatal error: Allowed memory size of 8388608 bytes exhausted%a
20006 1 1
