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
'own handler' => 'pcntl_async_signals(true); pcntl_signal(SIGTERM, fn () => exit(7)); READY sleep(100);',
'handler reset' => 'pcntl_signal(SIGTERM, "pi"); pcntl_signal(SIGTERM, SIG_DFL); READY sleep(100);',
];
foreach ($programs as $name => $code) {
    foreach (['hierarchical', 'sampled'] as $mode) {
        $folder = scratch();
        $code = str_replace('READY', 'echo "\n";', str_contains($programs[$name], 'READY') ? $programs[$name] : "READY $programs[$name]");
        $settings = [xhprof(), "xhprof.output_dir=$folder", "xhprof.auto_start=$mode", 'xhprof.auto_save_on_signal=1', 'xhprof.sampling_interval=1000'];
        $program = script("require 'profile.php'; function work() { $code } work();");
        $process = proc_open(php_command($settings, [$program]), [['pipe', 'r'], ['pipe', 'w']], $pipes);
        fgets($pipes[1]);
        usleep(100_000);
        proc_terminate($process, SIGTERM);
        $status = wait_for('its end', fn () => ($status = proc_get_status($process))['running'] ? null : $status);
        [$saved] = saved("$folder/auto");
        $end = $status['signaled'] ? "signal $status[termsig]" : "exit $status[exitcode]";
        echo "$name, $mode: $end ", json_encode([str_contains(names($saved), 'work'), $saved['run']['cut_short']]), "\n";
    }
}
?>
--EXPECT--
in a loop, hierarchical: signal 15 [true,true]
in a loop, sampled: signal 15 [true,true]
in a read, hierarchical: signal 15 [true,true]
in a read, sampled: signal 15 [true,true]
allocating, hierarchical: signal 15 [true,true]
allocating, sampled: signal 15 [true,true]
own handler, hierarchical: exit 7 [true,false]
own handler, sampled: exit 7 [true,false]
handler reset, hierarchical: signal 15 [true,true]
handler reset, sampled: signal 15 [true,true]
