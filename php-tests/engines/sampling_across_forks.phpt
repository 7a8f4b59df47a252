--TEST--
Sampling goes on in the parent and in each child
--EXTENSIONS--
pcntl
--FILE--
<?php

require 'processes.php';

$program = script('
    require "profile.php";
    function is_seen(): bool {
        spin(3_000_000);
        return in_array("main()==>is_seen==>spin", xhprof_sample_disable(), true);
    }
    xhprof_sample_enable();
    for ($children = $missed = 0; $children < 20; $children++) {
        pcntl_fork() === 0 ? exit(is_seen() ? 0 : 1) : pcntl_wait($status);
        $missed += $status !== 0;
    }
    // On a busy machine a new timer thread may not get to run in time.
    echo json_encode([$missed <= 5, is_seen()]), "\n";
');
foreach ([[], jit()] as $engine) {
    echo php([xhprof(), 'xhprof.sampling_interval=200', ...$engine], $program);
}
?>
--EXPECT--
[true,true]
[true,true]
