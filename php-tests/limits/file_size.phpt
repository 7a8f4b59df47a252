--TEST--
A profile or a log line beyond ulimit -f is lost with its cause, and the program lives
--EXTENSIONS--
pcntl
posix
--FILE--
<?php

require 'processes.php';

$limit = 'posix_setrlimit(POSIX_RLIMIT_FSIZE, 100, 100);';
$handler = 'pcntl_async_signals(true); pcntl_signal(SIGXFSZ, fn () => print "handler\n");';
profile_of("$limit echo 'alive', PHP_EOL;", load('posix'));
profile_of("$limit $handler xhprof_save(); xhprof_save(sys_get_temp_dir()); echo 'alive', PHP_EOL;", load('posix'));
$settings = [xhprof(), ...load('posix'), 'xhprof.auto_start=sampled', 'xhprof.output_dir=' . scratch()];
$full_log = script(str_repeat('x', 200));
var_dump(proc_close(proc_open(php_command([...$settings, "error_log=$full_log"], [script($limit)]), [], $pipes)));
?>
--EXPECTF--
alive
xhprof: an automatic profile was lost: cannot write %s: File too large (os error 27)

Warning: xhprof_save(): cannot write %s: File too large (os error 27) in %s

Warning: xhprof_save(): cannot write %s: File too large (os error 27) in %s
alive
int(0)
