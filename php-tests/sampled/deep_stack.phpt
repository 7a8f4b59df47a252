--TEST--
A very deep stack is marked as truncated, and the program still gets on
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip valgrind changes where the time goes');
}
?>
--INI--
xhprof.sampling_interval=100
xhprof.sampling_depth=30000
memory_limit=1G
--FILE--
<?php

require 'profile.php';

function down(int $n)
{
    $n > 0 && down($n - 1);
    // Such stacks are sampled rarely.
    for ($end = hrtime(true) + 3e8; $n === 0 && hrtime(true) < $end;) {
        spin(1_000_000);
    }
}
xhprof_sample_enable();
down(100_000);
foreach (xhprof_sample_disable() as $stack) {
    if (str_ends_with($stack, 'spin')) {
        exit(substr($stack, 0, 35) . ' ' . substr($stack, -17));
    }
}
?>
--EXPECT--
main()==>(truncated)==>down==>down@ down@19998==>spin
