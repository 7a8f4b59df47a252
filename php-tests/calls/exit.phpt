--TEST--
A shutdown function collects the profile after exit
--FILE--
<?php

require 'profile.php';

function quit()
{
    array_map(function () {
        exit("bye\n");
    }, [1]);
}
function at_end()
{
    leaf();
    show(xhprof_disable());
}
register_shutdown_function('at_end');
xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
quit();
?>
--EXPECT--
bye
at_end==>leaf 1
main()==>at_end 1
main()==>quit 1
quit==>{closure} 1
