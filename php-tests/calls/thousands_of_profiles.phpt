--TEST--
A worker can take thousands of profiles without growing
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory');
}
?>
--FILE--
<?php

require 'profile.php';

function job(int $n)
{
    for (; $n > 0; $n--) {
        leaf();
    }
}
for ($i = 0, $wrong = 0; $i < 30_000; $i++) {
    if ($i === 5000) {
        [$heap, $resident] = [memory_get_usage(), getrusage()['ru_maxrss']];
    }
    xhprof_enable($i % 8);
    job($i % 5 + 1);
    $wrong += xhprof_disable()['job==>leaf']['ct'] !== $i % 5 + 1;
}
var_dump($wrong, memory_get_usage() - $heap < 1000, getrusage()['ru_maxrss'] - $resident < 1024);
?>
--EXPECT--
int(0)
bool(true)
bool(true)
