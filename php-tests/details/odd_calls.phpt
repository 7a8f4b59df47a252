--TEST--
Arguments of any type are safe, details are off by default, and their number is capped
--EXTENSIONS--
pdo
pdo_sqlite
--FILE--
<?php

require 'profile.php';

$pdo = new PDO('sqlite::memory:');
xhprof_enable();
$pdo->query('SELECT 1');
show(xhprof_disable());
ini_set('xhprof.collect_additional_info', '1');
$unprepared = (new ReflectionClass('PDOStatement'))->newInstanceWithoutConstructor();
xhprof_enable(0, ['ignored_functions' => 'PDO::exec']);
$pdo->exec('SELECT 1');
foreach ([[[]], [1.5], [$pdo], [STDIN], []] as $arguments) {
    try {
        $pdo->query(...$arguments);
    } catch (Throwable) {
        continue;
    }
}
try {
    $unprepared->execute();
} catch (Error) {
    leaf();
}
show(xhprof_disable());
xhprof_enable();
for ($i = 0, $column = 'column_a'; $i < 2100; $i++, $column = 'column_' . strtr("$i", '0123456789', 'ghijklmnop')) {
    $pdo->query("SELECT 1 AS $column");
}
$calls = preg_grep('/PDO/', array_keys($all = calls(xhprof_disable())));
var_dump(count($calls), $all['main()==>PDO::query#(other)']);
?>
--EXPECT--
main()==>PDO::query 1
main()==>PDO::query 5
main()==>PDOStatement::execute 1
main()==>leaf 1
int(2001)
int(100)
