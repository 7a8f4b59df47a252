--TEST--
A profile is saved before pcntl_exec(), and a second one follows where that fails
--EXTENSIONS--
pcntl
--FILE--
<?php

require 'processes.php';

foreach (['hierarchical' => [], 'sampled' => jit()] as $mode => $engine) {
    $profiles = profile_of('
        function first() { usleep(20_000); }
        function second() { usleep(20_000); }
        first();
        @pcntl_exec("/missing");
        second();
        pcntl_exec("/bin/echo", ["became another program"]);
    ', [...$engine, 'xhprof.sampling_interval=1000', 'xhprof.auto_save_on_signal=1'], $mode);
    foreach ($profiles as $saved) {
        echo implode(' ', array_intersect($saved['functions']['name'], ['first', 'second'])), ' ', json_encode($saved['run']['cut_short']), "\n";
    }
}
?>
--EXPECT--
became another program
first true
second true
became another program
first true
second true
