--TEST--
Exporting a saved profile gives what xhprof_disable() returns, folded or sampled
--EXTENSIONS--
pcntl
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip too slow under valgrind');
}
?>
--INI--
xhprof.sampling_interval=200
--FILE--
<?php

require 'processes.php';

function left(int $n)
{
    if ($n > 0) {
        left($n - 1);
        right($n - 1);
    }
}
function right(int $n)
{
    if ($n > 0) {
        left($n - 1);
        right($n - 1);
    }
}
eval("function caf\xe9() { left(3); }");
$folder = scratch();
foreach ([[fn () => xhprof_enable(6), 5], [fn () => xhprof_enable(6), 19], [xhprof_sample_enable(...), 17]] as [$enable, $depth]) {
    $enable();
    left($depth);
    "caf\xe9"();
// Only a failed save leaves the same profile to be taken twice, so a forked copy takes the second.
    @xhprof_save("$folder/missing/file");
    if (pcntl_fork() === 0) {
        xhprof_save("$folder/run.xhprof.json");
        exit;
    }
    pcntl_wait($status);
    $returned = xhprof_disable();
    command('export', "$folder/run.xhprof.json", '--format', 'xhprof', '-o', "$folder/run.xhprof");
    $exported = unserialize(file_get_contents("$folder/run.xhprof"));
    $is_folded = count(json_decode(file_get_contents("$folder/run.xhprof.json"))->folded_edges->caller) > 0;
    echo json_encode([$exported === $returned, count($returned) > 5, $is_folded]), "\n";
}
?>
--EXPECT--
[true,true,false]
[true,true,true]
[true,true,false]
