--TEST--
A sample of a very long yield-from chain is marked, and the program gets to its end
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory or CPU time');
}
?>
--INI--
xhprof.sampling_interval=200
memory_limit=1G
--FILE--
<?php

require 'profile.php';

function chain(int $n)
{
    if ($n > 0) {
        yield from chain($n - 1);
    } else {
        // The emulator takes long to read so many frames.
        usleep(getenv('TRAITS') === 'qemu' ? 3_000_000 : 100_000);
        yield 7;
    }
}
xhprof_sample_enable();
foreach (chain(30_000) as $value) {
    echo $value, "\n";
}
echo current(preg_grep('/usleep/', xhprof_sample_disable()));
?>
--EXPECT--
7
main()==>(truncated)==>chain==>usleep
