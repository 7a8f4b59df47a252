--TEST--
A fatal error on a grown stack reaches the shutdown functions
--FILE--
<?php

require 'profile.php';

function down(int $n)
{
    $n === 0 ? eval('class Twice {} class Twice {}') : down($n - 1);
}
function at_end()
{
    $profile = xhprof_disable();
    var_dump($profile['main()==>at_end']['ct'], $profile['down@99999==>down@100000']['ct']);
}
register_shutdown_function('at_end');
ini_set('fatal_error_backtraces', '0');
xhprof_enable();
down(100_000);
?>
--EXPECTF--
Fatal error: Cannot %Sdeclare class Twice%s
int(1)
int(1)
