--TEST--
Compiling has an edge of its own, and a file's code is charged to its includer
--FILE--
<?php

require 'processes.php';

$folder = scratch();
mkdir("$folder/lib");
$file = script('leaf();', 'lib/inc.php', $folder);
function includer($file)
{
    include $file;
    include $file;
    eval('leaf();');
}
xhprof_enable();
includer($file);
foreach (xhprof_disable() as $edge => $metrics) {
    echo "$edge $metrics[ct]\n";
}
?>
--EXPECTF--
includer==>load::lib/inc.php 2
includer==>leaf 3
includer==>eval::%s/compiles.php(%d) : eval()'d code 1
main()==>includer 1
main()==>xhprof_disable 1
main() 1
