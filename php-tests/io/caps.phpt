--TEST--
Past every cap each call is still counted, and no budget passes on a stack that was cut
--EXTENSIONS--
sqlite3
--FILE--
<?php

require 'reports.php';

$program = script('$sql = new SQLite3(":memory:");
    function deep($sql, $depth) { $depth ? deep($sql, $depth - 1) : $sql->exec("select 1"); }
    function outer($sql) { deep($sql, 600); }
    outer($sql);
    function branch($sql, $bits, $depth) {
        if ($depth === 0) { return $sql->exec("select 1 as a$bits"); }
        branch($sql, $bits * 2, $depth - 1);
        branch($sql, $bits * 2 + 1, $depth - 1);
    }
    branch($sql, 0, 16);
    for ($name = 0; $name < 6000; $name++) { xhprof_span("s$name", fn () => 1); }
');
foreach (['sampled', 'hierarchical'] as $mode) {
    $file = record([xhprof(), ...load('sqlite3'), "xhprof.auto_start=$mode", 'xhprof.collect_additional_info=1'], $program);
    $saved = json_decode(file_get_contents($file), true);
    echo report($file)['split'][0]['count'], " queries\n";
    check('the rows are capped', count($saved['io']['calls']['frame']) < 23_000);
    check('the names are capped', count(preg_grep('/^span /', $saved['functions']['name'])) <= 5001);
    check('the budget is unanswered', str_contains(command('check', $file, '--rule', 'outer queries <= 0'), 'too deep'));
}
?>
--EXPECT--
65537 queries
65537 queries
