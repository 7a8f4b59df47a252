--TEST--
What runs while PHP shuts down, such as a session's handler, is in the profile
--EXTENSIONS--
session
--FILE--
<?php

require 'processes.php';

foreach ([['hierarchical', []], ['sampled', []], ['hierarchical', jit()], ['sampled', jit()]] as [$mode, $engine]) {
    [$saved] = profile_of('
        function store_session() { usleep(50_000); return true; }
        @session_set_save_handler(fn () => true, fn () => true, fn () => "", "store_session", fn () => true, fn () => 0);
        session_start();
        $_SESSION["a"] = 1;
        class Late {
            public static $stream;
            public $context;
            public function stream_open() { return true; }
            public function stream_close() { usleep(50_000); }
        }
        stream_wrapper_register("late", "Late");
        Late::$stream = fopen("late://", "r");
    ', [...load('session'), ...$engine, 'xhprof.sampling_interval=1000'], $mode);
    $names = array_intersect(['store_session', 'Late::stream_close'], $saved['functions']['name']);
    echo json_encode([count($names), $saved['run']['duration_us'] >= 100_000, $saved['run']['status']]), "\n";
}
?>
--EXPECT--
[2,true,0]
[2,true,0]
[2,true,0]
[2,true,0]
