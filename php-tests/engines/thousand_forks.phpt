--TEST--
Sampling goes on in the parent and in each of a thousand children
--EXTENSIONS--
pcntl
posix
--INI--
xhprof.sampling_interval=200
--FILE--
<?php

require 'profile.php';

function in_child()
{
    usleep(1000);
}
function in_parent()
{
    usleep(20_000);
}
$forks = getenv('USE_ZEND_ALLOC') === '0' ? 3 : 1000;
xhprof_sample_enable();
for ($i = 0, $failed = 0; $i < $forks; $i++) {
    if (($child = pcntl_fork()) === 0) {
        pcntl_alarm(60);
    // On a busy machine the new timer thread may take a while to run.
        for ($tries = 0; $tries < 5000; $tries++) {
            in_child();
            if (in_array('main()==>in_child==>usleep', xhprof_sample_disable(), true)) {
                exit(0);
            }
            xhprof_sample_enable();
        }
        exit(1);
    }
    pcntl_waitpid($child, $status);
    $failed += $status !== 0;
}
in_parent();
var_dump($failed, in_array('main()==>in_parent==>usleep', xhprof_sample_disable(), true));
?>
--EXPECT--
int(0)
bool(true)
