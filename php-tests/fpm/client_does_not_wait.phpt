--TEST--
The client has its response before the profile is written
--SKIPIF--
<?php

require 'Fpm.php';
if (!Fpm::binary()) {
    exit('skip needs PHP-FPM');
}
?>
--FILE--
<?php

require 'Fpm.php';

$fpm = new Fpm(['xhprof.auto_start=hierarchical']);
$page = script('echo "whole response";');
$fpm->body($page);
wait_for('the first profile', fn () => saved("$fpm->folder/auto"));
// A save waits half a second for this lock, and then gives up.
flock($ledger = fopen("$fpm->folder/auto/.ledger", 'r'), LOCK_EX);
echo $fpm->body($page), "\n";
var_dump(count(saved("$fpm->folder/auto")));
fclose($ledger);
var_dump(wait_for('the second profile', fn () => count(saved("$fpm->folder/auto")) === 2));
?>
--EXPECT--
whole response
int(1)
bool(true)
