--TEST--
Included files and spans are frames of the tree, but no calls
--FILE--
<?php

require 'reports.php';

$included = script('leaf(); usleep(20_000);', 'part.php');
function &work(): int
{
    static $answer = 42;
    include $GLOBALS['included'];
    return $answer;
}
function run_all(): void
{
    echo xhprof_span('pricing', work(...)), "\n";
    try {
        xhprof_span('failing', fn () => throw new Exception('thrown'));
    } catch (Exception $exception) {
        echo $exception->getMessage(), "\n";
    }
    leaf();
}
run_all();
attempt(fn () => xhprof_span('name', 'no_such_function'));

xhprof_enable(XHPROF_FLAGS_NO_BUILTINS);
run_all();
show($classic = xhprof_disable());
$folder = scratch();
foreach ([XHPROF_FLAGS_NO_BUILTINS, 0] as $flags) {
    xhprof_enable($flags);
    run_all();
    $report = report(xhprof_save($folder), '--tree', '--min', '0');
    $rows = array_filter($report['tree'], fn ($row) => in_array($row['kind'], ['file', 'span']) || $row['name'] === 'leaf');
    $lines = array_map(fn ($row) => preg_replace('~ \S+/~', ' ', "{$row['name']} at {$row['depth']}"), $rows);
    sort($lines);
    echo implode(', ', $lines), "\n";
    check('they are not counted', $flags === 0 || $report['total']['calls'] === array_sum(array_column($classic, 'ct')));
}
ini_set('xhprof.sampling_interval', '1000');
xhprof_sample_enable();
run_all();
check('samples do not show them', !preg_grep('/(file|span) /', xhprof_sample_disable()));
xhprof_sample_enable();
run_all();
echo preg_replace('~ \S+/~', ' ', sections(xhprof_save($folder), ['file', 'span'])), "\n";
?>
--EXPECTF--
42
thrown
TypeError: xhprof_span(): Argument #2 ($work) must be a valid callback, %s
42
thrown
main()==>run_all 1
run_all==>leaf 1
run_all==>work 1
run_all==>{closure} 1
work==>leaf 1
42
thrown
file part.php at 4, leaf at 2, leaf at 5, span failing at 2, span pricing at 2
42
thrown
file part.php at 5, leaf at 2, leaf at 6, span failing at 3, span pricing at 3
42
thrown
42
thrown
file part.php, span pricing
