--TEST--
No thread exists before the first use, and an idle one never wakes
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip valgrind wakes threads by itself');
}
?>
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

function threads()
{
    return glob('/proc/self/task/*');
}
function wakes(string $thread)
{
    return implode(preg_grep('/ctxt_switches/', file("$thread/status")));
}
xhprof_enable();
xhprof_disable();
var_dump(count($before = threads()));
xhprof_sample_enable();
xhprof_sample_disable();
[$timer] = array_values(array_diff(threads(), $before));
usleep(300_000);
$wakes = wakes($timer);
usleep(100_000);
var_dump(wakes($timer) === $wakes);
?>
--EXPECT--
int(1)
bool(true)
