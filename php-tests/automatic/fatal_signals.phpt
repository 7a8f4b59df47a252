--TEST--
A signal that kills PHP still gives a profile, and a program's own handler is untouched
--EXTENSIONS--
pcntl
--FILE--
<?php

require 'processes.php';

$programs = [
'in a loop' => 'spin(1 << 60);',
'in a read' => 'fgets(STDIN);',
'allocating' => 'while (true) { $x = new Fiber("pi"); $x->start(); }',
'in one builtin' => 'hash_pbkdf2("sha256", "", "", 1 << 30);',
'in a select' => '[$read, $none] = [[STDIN], null]; stream_select($read, $none, $none, 100); echo "went on";',
'own handler' => 'pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit(7)); READY sleep(100);',
'handler reset' => 'pcntl_signal(SIGTERM, "pi"); pcntl_signal(SIGTERM, SIG_DFL); READY sleep(100);',
];
foreach ($programs as $name => $code) {
    $outcomes = [];
    foreach ([['hierarchical', []], ['sampled', []], ['hierarchical', jit()], ['sampled', jit()]] as [$mode, $engine]) {
        $folder = scratch();
        $code = str_replace('READY', 'echo "\n";', str_contains($programs[$name], 'READY') ? $programs[$name] : "READY $programs[$name]");
        $settings = [xhprof(), "xhprof.output_dir=$folder", "xhprof.auto_start=$mode", 'xhprof.auto_save_on_signal=1', 'xhprof.sampling_interval=1000'];
        $program = script("require 'profile.php'; function work() { $code } work();");
        $process = proc_open(php_command([...$settings, ...$engine], [$program]), [['pipe', 'r'], ['pipe', 'w']], $pipes);
        fgets($pipes[1]);
        usleep(100_000);
        proc_terminate($process, SIGTERM);
        $status = wait_for('its end', fn () => ($status = proc_get_status($process))['running'] ? null : $status);
        [$saved] = saved("$folder/auto");
        $end = $status['signaled'] ? "signal $status[termsig]" : "exit $status[exitcode]";
        $facts = [str_contains(names($saved), 'work'), $saved['run']['cut_short'], stream_get_contents($pipes[1])];
        $outcomes[] = "$end " . json_encode($facts);
    }
    echo "$name: ", implode(' or ', array_unique($outcomes)), "\n";
}
?>
--EXPECT--
in a loop: signal 15 [true,true,""]
in a read: signal 15 [true,true,""]
allocating: signal 15 [true,true,""]
in one builtin: signal 15 [true,true,""]
in a select: signal 15 [true,true,""]
own handler: exit 7 [true,false,""]
handler reset: signal 15 [true,true,""]
