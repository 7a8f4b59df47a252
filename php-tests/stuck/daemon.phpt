--TEST--
A checkpoint takes no descriptor, is not a forked child's, and goes with a normal end
--SKIPIF--
<?php

require 'processes.php';
echo (load('posix') || extension_loaded('posix')) && (load('pcntl') || extension_loaded('pcntl')) ? '' : 'skip no pcntl or posix';
?>
--FILE--
<?php

require 'reports.php';


$folder = scratch();
$program = script('
fclose(STDIN); fclose(STDOUT); fclose(STDERR);
$checkpoints = fn () => count(glob("$argv[1]/auto/.running/*.json"));
for ($until = time() + 30; time() < $until && !$checkpoints(); usleep(100)) {
    $lowest = [fopen("/dev/null", "r"), fopen("/dev/zero", "r"), fopen("/dev/full", "r")];
    $seen[implode(" ", array_map(fn ($number) => readlink("/proc/self/fd/$number"), [0, 1, 2]))] = true;
    $lowest = null;
}
$report = array_keys($seen);
$held = array_map(fn ($link) => @readlink($link), glob("/proc/self/fd/*"));
$report[] = count(preg_grep("/xhprof\\\\.(lock|json)/", $held)) . " descriptors of ours";
pcntl_fork() ? pcntl_wait($status) : exit;
$report[] = $checkpoints() . " checkpoint after a child has ended";
// This child outlives its parent, and must not make that seem alive.
if (!pcntl_fork()) { sleep(2); exit; }
file_put_contents("$argv[1]/.report", implode("\n", $report) . "\n");
$argv[2] === "killed" && posix_kill(getmypid(), 9);');

$settings = [xhprof(), 'xhprof.auto_start=sampled', ...extensions('posix', 'pcntl')];
foreach (['normal', 'killed'] as $end) {
    $folders[$end] = scratch();
    $command = php_command([...$settings, "xhprof.output_dir=$folders[$end]"], [$program, $folders[$end], $end]);
    $processes[$end] = serve($command, "$folders[$end]/.log");
}
foreach ($folders as $end => $folder) {
    wait_for('its end', fn () => !proc_get_status($processes[$end])['running']);
    echo file_get_contents("$folder/.report"), command('top', $folder);
    echo report($folder, '--slower-than', '4s')['run']['end']['how'], ', ';
    echo report($folder, '--slower-than', '4s')['runs'], " run\n";
}
?>
--EXPECT--
/dev/null /dev/zero /dev/full
0 descriptors of ours
1 checkpoint after a child has ended
No sampled automatic profile has been running for five seconds.
normal, 1 run
/dev/null /dev/zero /dev/full
0 descriptors of ours
1 checkpoint after a child has ended
No sampled automatic profile has been running for five seconds.
killed, 1 run
