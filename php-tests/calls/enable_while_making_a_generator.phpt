--TEST--
Starting inside a generator's argument does not keep its object alive
--FILE--
<?php

require 'profile.php';

class Starter
{
    public function __construct()
    {
        xhprof_enable();
        leaf();
        $GLOBALS['then']();
    }
}
class Owner
{
    public function rows($unused = new Starter())
    {
        echo "running\n";
        yield;
    }
    public function __destruct()
    {
        echo "destroyed\n";
    }
}
foreach (['pi', 'xhprof_disable', fn () => throw new Error()] as $then) {
    try {
        $rows = (new Owner())->rows();
        $rows->current();
    } catch (Error $rows) {
        echo "thrown\n";
    }
    unset($rows);
    leaf();
    echo "end\n";
    xhprof_disable();
}
?>
--EXPECTF--
running
destroyed
end
running
destroyed
end
%r(destroyed\nthrown|thrown\ndestroyed)%r
end
