--TEST--
Both processes go on with sane numbers after a fork
--EXTENSIONS--
pcntl
--FILE--
<?php

require 'profile.php';

xhprof_enable(XHPROF_FLAGS_CPU);
spin(3_000_000);
$child = pcntl_fork();
spin(100_000);
$profile = xhprof_disable();
$child && pcntl_waitpid($child, $status);
show($profile);
var_dump($profile['main()==>spin']['cpu'] > 0);
?>
--EXPECT--
main()==>pcntl_fork 1
main()==>spin 2
bool(true)
main()==>pcntl_fork 1
main()==>spin 2
bool(true)
