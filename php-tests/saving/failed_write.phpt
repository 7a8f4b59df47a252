--TEST--
A failed write names the path and cause, leaves nothing, and keeps the profile
--EXTENSIONS--
pcntl
posix
--FILE--
<?php

require 'processes.php';

$folder = scratch();
xhprof_enable();
leaf();
var_dump(xhprof_save("$folder/missing/run.json"));
// A limit on file size fails a write part of the way through, as a full disk does.
pcntl_signal(SIGXFSZ, SIG_IGN);
posix_setrlimit(POSIX_RLIMIT_FSIZE, 100, POSIX_RLIMIT_INFINITY);
var_dump(xhprof_save("$folder/run.json"), scandir($folder) === ['.', '..']);
posix_setrlimit(POSIX_RLIMIT_FSIZE, POSIX_RLIMIT_INFINITY, POSIX_RLIMIT_INFINITY);
var_dump(dirname(xhprof_save($folder)) === $folder);
echo names(saved($folder)[0]);
?>
--EXPECTF--
Warning: xhprof_save(): cannot write %s/missing/run.json: No such file or directory%s
NULL

Warning: xhprof_save(): cannot write %s/run.json: File too large%s
NULL
bool(true)
bool(true)
leaf xhprof_save
