--TEST--
No thread exists before the first use. It sleeps while PHP waits, and never wakes while nobody samples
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
    return (int) substr(current(preg_grep('/^voluntary/', file("$thread/status"))), 24);
}
$at_start = threads();
check("no timer yet", !preg_grep("/xhprof/", array_map(fn ($thread) => file_get_contents("$thread/comm"), $at_start)));
xhprof_enable();
xhprof_disable();
var_dump(($before = threads()) === $at_start);
xhprof_sample_enable();
xhprof_sample_disable();
[$timer] = array_values(array_diff(threads(), $before));
usleep(300_000);
$wakes = wakes($timer);
usleep(100_000);
var_dump(wakes($timer) === $wakes);
xhprof_sample_enable();
usleep(300_000);
var_dump(wakes($timer) - $wakes < 40);
spin(5_000_000);
var_dump(in_array('main()==>spin', xhprof_sample_disable(), true));
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
bool(true)
