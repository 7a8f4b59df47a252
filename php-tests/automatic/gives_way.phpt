--TEST--
A program's own enable ends the automatic profile, which is still saved
--FILE--
<?php

require 'processes.php';

$folder = scratch();
echo php([xhprof(), "xhprof.output_dir=$folder", 'xhprof.auto_start=hierarchical'], script('
    require "profile.php";
    spin(1);
    xhprof_enable();
    leaf();
    show(xhprof_disable());
'));
foreach (saved("$folder/auto") as $saved) {
    echo names($saved), ' ', json_encode($saved['run']['cut_short']);
}
?>
--EXPECT--
main()==>leaf 1
spin xhprof_enable true
