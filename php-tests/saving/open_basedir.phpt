--TEST--
A program cannot steer a profile out of open_basedir
--FILE--
<?php

require 'processes.php';

$outside = scratch();
mkdir("$outside/base/sub", recursive: true);
$save = 'xhprof_enable(); echo @xhprof_save() ? "saved" : "refused", PHP_EOL;';
$attempts = [
    ['', "chdir('sub'); ini_set('xhprof.output_dir', '..'); chdir('..');"],
    ['..', ''],
    ['', "chdir('sub'); symlink('..', 'up'); ini_set('xhprof.output_dir', '$outside/base/link'); rename('up', '../link');"],
    ['', "chdir('sub'); ini_set('xhprof.output_dir', '..');"],
    [scratch(), ''],
    ['', "putenv('TMPDIR=$outside');"],
];
chdir("$outside/base");
putenv('TMPDIR=' . scratch());
foreach ($attempts as [$configured, $code]) {
    echo php([xhprof(), "open_basedir=$outside/base/", "xhprof.output_dir=$configured"], '-r', "$code $save");
}
echo php([xhprof(), "open_basedir=$outside/base/", 'xhprof.output_dir=..', 'xhprof.auto_start=sampled'], '-r', '');
chdir('/');
echo implode(' ', array_map('basename', glob("$outside/*")));
?>
--EXPECTF--
refused
refused
refused
saved
saved
saved
xhprof: an automatic profile was lost: cannot write %s/auto: open_basedir forbids it
base
