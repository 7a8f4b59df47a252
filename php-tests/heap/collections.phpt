--TEST--
A garbage collection is a frame under the call that set it off, and no call
--FILE--
<?php

require 'reports.php';

$program = script('class Node { public $self; function __destruct() { isset($GLOBALS["slept"]) || $GLOBALS["slept"] = !usleep(60000); } }
function litter() { for ($i = 0; $i < 500000; $i++) { $node = new Node(); $node->self = $node; } }
litter();
gc_collect_cycles();
gc_disable();
echo gc_status()["runs"], " ", gc_status()["collected"];');
$truth = php([], $program);
in_every_mode(function ($settings) use ($program, $truth) {
    ob_start();
    $file = record($settings, $program);
    check('the program is unchanged', ob_get_clean() === $truth);
    [$gc] = ($report = report($file, '--function', '(gc)'))['functions'];
    check('runs and values', "{$report['run']['gc']['runs']} {$report['run']['gc']['collected']}" === $truth);
    check('it has its destructors', $gc['inclusive']['wall_ns'] > 5e7 || $report['capture']['hooks'] === 'none');
    check('so has the total', $report['run']['gc']['wall_ns'] > 5e7);
    echo "{$gc['kind']} under {$gc['callers'][0]['name']}\n";
    check('the heading', str_contains(command('report', $file), 'Garbage collection took'));
});

class Cycle
{
    public $self;

    public function __destruct()
    {
    }
}

xhprof_enable();
$cycle = new Cycle();
$cycle->self = $cycle;
$cycle = null;
gc_collect_cycles();
echo implode("\n", preg_grep('/gc/', array_keys(xhprof_disable())));
?>
--EXPECT--
gc under litter
gc_collect_cycles==>Cycle::__destruct
main()==>gc_collect_cycles
