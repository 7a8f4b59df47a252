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
$php = fn (array $settings, string $code) => run([
    'env', '-C', "$outside/base", ...php_command([xhprof(), "open_basedir=$outside/base/", ...$settings], ['-r', $code]),
]);
putenv('TMPDIR=' . scratch());
foreach ($attempts as [$configured, $code]) {
    echo $php(["xhprof.output_dir=$configured"], "$code $save");
}
echo $php(['xhprof.output_dir=..', 'xhprof.auto_start=sampled'], '');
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
