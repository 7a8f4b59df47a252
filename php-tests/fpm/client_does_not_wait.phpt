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

$fpm = new Fpm([...load('posix'), 'xhprof.auto_start=hierarchical']);
// The page stops its own worker as soon as that gets to the write, by a limit on file size.
$page = script('posix_setrlimit(POSIX_RLIMIT_FSIZE, 1, 1); posix_setrlimit(POSIX_RLIMIT_CORE, 0, 0); echo "whole response";');
echo $fpm->body($page), "\n";
wait_for('the write', fn () => str_contains(file_get_contents("$fpm->folder/fpm.log"), 'exited on signal 25'));
var_dump(saved("$fpm->folder/auto"));
?>
--EXPECT--
whole response
array(0) {
}
