--TEST--
An automatic profile runs from before the first line to after the last destructor
--FILE--
<?php

require 'processes.php';

$program = script('
    class Last { public function __destruct() { usleep(20_000); } }
    function at_end() { pi(); }
    $last = new Last();
    register_shutdown_function("at_end");
    xhprof_label("kind", "test");
    echo json_encode([xhprof_disable(), xhprof_sample_disable()]), "\n";
    exit(3);
');
foreach (['hierarchical', 'sampled'] as $mode) {
    $folder = scratch();
    $settings = [xhprof(), "xhprof.output_dir=$folder", "xhprof.auto_start=$mode", 'xhprof.auto_flags=memory', 'xhprof.sampling_interval=1000'];
    php($settings, '-v');
    echo php($settings, $program);
    [$saved] = $all = saved("$folder/auto");
    ['run' => $run] = $saved;
    echo json_encode([count($all), $saved['metrics'], $run['status'], $run['labels'], $run['reason'], $run['cut_short']]), "\n";
    var_dump(str_contains(names($saved), 'Last::__destruct'));
}
?>
--EXPECT--
[null,null]
[1,["calls","wall","memory","peak"],3,[["kind","test"]],"auto",false]
bool(true)
[null,null]
[1,["wall"],3,[["kind","test"]],"auto",false]
bool(true)
