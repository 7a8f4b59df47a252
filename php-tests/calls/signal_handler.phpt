--TEST--
A signal handler can start and stop a profile
--EXTENSIONS--
pcntl
posix
--FILE--
<?php

require 'profile.php';

function toggle()
{
    ($GLOBALS['profile'] = xhprof_disable()) ?? xhprof_enable();
}
function poke()
{
    posix_kill(getmypid(), SIGUSR1);
    spin(10);
}
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, 'toggle');
poke();
leaf();
poke();
$calls = calls($profile);
var_dump($calls['main()==>spin'], $calls['main()==>leaf'], $calls['poke==>posix_kill'], count(preg_grep('/==>toggle$/', array_keys($calls))));
?>
--EXPECT--
int(1)
int(1)
int(1)
int(1)
