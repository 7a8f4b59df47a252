--TEST--
Samples have their lines and their CPU time, and source is shown only where it may be
--FILE--
<?php

require 'reports.php';

$folder = scratch();
$program = script('function work() {
    $hunter = "secret";
    for ($i = 0, $end = hrtime(true) + 2e8; $i++ < 8000 || hrtime(true) < $end;) md5(str_repeat($hunter, 2000));
    usleep(100000);
}
work();', 'work.php', $folder);
touch($program, time() - 5);
$sampled = [xhprof(), 'xhprof.auto_start=sampled', 'xhprof.sampling_interval=1000'];
foreach ([[], ['xhprof.hooks=none'], ['xhprof.auto_flags=cpu']] as $settings) {
    $file = record([...$sampled, ...$settings], $program);
    $wall = lines($file, 'wall');
    check('both lines have their time', $wall['work.php:3'] > 1.5e8 && $wall['work.php:4'] > 0.8e8);
}
$cpu = lines($file, 'cpu');
check('a sleep is not on the CPU', $cpu['work.php:3'] > 2e7 && ($cpu['work.php:4'] ?? 0) < 1e7);
check('no source is saved', !str_contains(file_get_contents($file), 'hunter'));

$show = function (string $source) use (&$file): void {
    $text = command('report', $file, '--lines', '--function', 'work', '--source', $source);
    echo str_contains($text, 'hunter') ? 'shown' : trim(strstr($text, 'The file')), "\n";
};
$show($folder);
$show(scratch());
check('a page has none', !str_contains(command('export', $file, '--format', 'html'), 'hunter'));
touch($program, time() + 5);
$show($folder);
rename($program, "$folder/.env");
$show($folder);
symlink("$folder/.env", $program);
$show($folder);

$hot = script('function hot() { for ($x = $i = 0; $i < 4e7; $i++) $x = ($x * 31 + $i) % 65521; return $x; } hot();');
$text = command('report', record([...$sampled, ...jit()], $hot), '--lines');
check('JIT is owned up to', str_contains($text, 'JIT code does not tell its line'));
echo command('report', record([xhprof(), 'xhprof.auto_start=hierarchical'], script('')), '--lines');
?>
--EXPECT--
shown
The file is outside the folder of --source.
The file has changed since the run.
The file is not on this machine.
The file is not named as a PHP file or a template is.
error: only samples have the time of lines; record with `xhprof run --mode sampled`
