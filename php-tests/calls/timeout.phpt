--TEST--
The profile can be collected after a timeout
--FILE--
<?php

require 'profile.php';

function endless()
{
    while (true) {
        spin(1000);
    }
}
function at_end()
{
    echo implode("\n", array_keys(calls(xhprof_disable())));
}
register_shutdown_function('at_end');
ini_set('hard_timeout', '0');
set_time_limit(1);
xhprof_enable();
endless();
?>
--EXPECTF--
Fatal error: Maximum execution time of 1 second exceeded%a
endless==>spin
main()==>at_end
main()==>endless
