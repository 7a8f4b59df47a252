--TEST--
A profile records its kinds, what it left out, how it ended and its totals, and forks share their command
--EXTENSIONS--
pcntl
--FILE--
<?php

require 'processes.php';

foreach (['hierarchical', 'sampled'] as $mode) {
    [$parent, $child] = profile_of('
        function work() { strlen(str_repeat("x", 8 << 20)); usleep(50_000); }
        work();
        pcntl_fork() ? pcntl_wait($status) : missing();
    ', ['xhprof.sampling_interval=1000', 'display_errors=0', 'log_errors=0'], $mode);
    ['run' => $run, 'functions' => $functions] = $parent;
    $kind = fn ($name) => $parent['kinds'][$functions['kind'][array_search($name, $functions['name'])]];
    echo json_encode([$kind('work'), $kind('usleep'), $parent['capture']['builtins'], $run['end']]), "\n";
    echo json_encode([$run['peak']['bytes'] >> 20, $run['peak']['bytes'] === $run['peak']['at_most']]), "\n";
    var_dump($run['cpu_us'] > 0 && $run['cpu_us'] < $run['duration_us'] - 40_000);
    var_dump([$run['command'], $child['run']['command']] === [$run['id'], $run['id']]);
    var_dump($child['run']['parent_pid'] === $run['pid']);
    echo $child['run']['end']['kind'], ' at line ', $child['run']['end']['line'], "\n";
}
?>
--EXPECT--
["user","wait",true,{"how":"normal"}]
[8,true]
bool(true)
bool(true)
bool(true)
exception at line 4
["user","wait",true,{"how":"normal"}]
[8,true]
bool(true)
bool(true)
bool(true)
exception at line 4
