--TEST--
Stopping inside a generator's argument does not free its object early
--FILE--
<?php

require 'profile.php';

class Stopper
{
    public function __construct()
    {
        xhprof_disable();
    }
}
class Owner
{
    public function rows($unused = new Stopper())
    {
        echo "running\n";
        yield;
    }
    public function __destruct()
    {
        echo "destroyed\n";
    }
}
xhprof_enable();
$rows = (new Owner())->rows();
$rows->current();
unset($rows);
echo "end\n";
?>
--EXPECT--
running
destroyed
end
