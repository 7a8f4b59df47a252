--TEST--
A blocked or spinning process shows in top, and leaves a profile when it is killed
--FILE--
<?php

require 'reports.php';


$folder = scratch();
$program = script('namespace App;
class Export {
    function handle($how) {
        xhprof_label("route", $how);
        $how === "spins" ? password_hash("x", PASSWORD_BCRYPT, ["cost" => 31]) : flock(fopen(__FILE__, "r"), LOCK_EX);
    }
}
(new Export())->handle($argv[1]);');
flock($held = fopen($program, 're'), LOCK_EX);
$settings = [xhprof(), "xhprof.output_dir=$folder", 'xhprof.auto_start=sampled'];
foreach ([['waits', []], ['waits under JIT', jit()], ['spins', []]] as [$how, $engine]) {
    $workers[] = serve(php_command([...$settings, ...$engine], [$program, $how]), "$folder/.log", 9);
}

$processes = array_column(top($folder, 3), null, 'task');
ksort($processes);
foreach ($processes as $task => $process) {
    echo "$task: {$process['call']} at {$process['place']}, ", $process['cpu_share'] > 0.1 ? 'CPU' : 'waiting', "\n";
    check('it has been there for seconds', $process['for_ns'] > 3e9 && $process['age_ns'] >= 4.9e9);
}
echo str_replace($folder, 'FOLDER', command('report', $folder));
echo 'by its id: ', report("$folder/{$process['id']}")['run']['end']['how'], "\n";

array_walk($workers, fn ($worker) => proc_terminate($worker, 9));
wait_for('their ends', fn () => !array_filter($workers, fn ($worker) => proc_get_status($worker)['running']));
echo command('top', $folder);
$killed = report($folder, '--route', 'waits');
echo "{$killed['run']['end']['how']} in {$killed['functions'][0]['name']}, {$killed['last_seen']['call']}\n";
check('the wait is in its figures', $killed['functions'][0]['self']['wall_ns'] > 4e9 && $killed['split'][3]['percent'] > 90);

echo report($folder)['runs'], ' runs, ', count(saved("$folder/auto")), " under the cap\n";
php($settings, script(''));
echo report($folder, '--status', 'killed')['runs'], ' runs, ', count(saved("$folder/auto")) - 1, " under the cap\n";
?>
--EXPECT--
spins: App\Export::handle → password_hash at script.php:5, CPU
waits: App\Export::handle → flock at script.php:5, waiting
waits under JIT: App\Export::handle → flock at script.php:5, waiting
error: no profiles in FOLDER
by its id: running
No sampled automatic profile has been running for five seconds.
killed in flock, App\Export::handle → flock
3 runs, 0 under the cap
3 runs, 3 under the cap
