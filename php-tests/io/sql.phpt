--TEST--
The time of a query includes its prepare and its fetches, also those of a foreach
--EXTENSIONS--
mysqlnd
mysqli
pdo
pdo_mysql
--FILE--
<?php

require 'reports.php';

$program = script('$pdo = new PDO("mysql:unix_socket=$argv[1]", "test", "", [1000 => false]);
    $db = new mysqli("localhost", "test", "", socket: $argv[1]);
    $rows = fn ($name) => "select repeat(1, 20000) $name, sleep(0.02) from (select 1 union select 2 union select 3) t";
    foreach ($pdo->query($rows("walked")) as $row);
    $statement = $pdo->prepare($rows("fetched"));
    $statement->execute();
    $statement->fetchAll();
    foreach ($db->query($rows("iterated"), MYSQLI_USE_RESULT) as $row);
    $db->real_query($rows("stored"));
    $db->store_result()->fetch_all();
    $pdo->beginTransaction();
    $pdo->commit();
    class Own extends PDOStatement {}
    $pdo->setAttribute(PDO::ATTR_STATEMENT_CLASS, [Own::class]);
    $pdo->query($rows("subclassed"))->fetchAll();
');
$socket = mariadb();
in_every_mode(function ($settings) use ($program, $socket) {
    $file = record([...$settings, ...extensions('mysqlnd', 'mysqli', 'pdo', 'pdo_mysql')], $program, $socket);
    $times = array_filter(show_io($file, 'sql'), fn ($shape) => str_starts_with($shape, 'select'), ARRAY_FILTER_USE_KEY);
    check('each has its three sleeps', min($times) >= 58);
    check('SQL has them all', split($file)['sql'] >= 5 * 58);
    foreach (['queries <= 5', 'queries <= 4', 'sql time <= 100ms', '*#*stored* queries <= 0'] as $rule) {
        echo verdict($file, $rule);
    }
});
?>
--EXPECTF--
1× PDO::__construct at script.php:1
1× PDO::beginTransaction at script.php:11
1× PDO::commit at script.php:12
1× mysqli::__construct at script.php:2
1× select repeat(?) fetched, %s at script.php:6
1× select repeat(?) iterated, %s at script.php:8
1× select repeat(?) stored, %s at script.php:9
1× select repeat(?) subclassed, %s at script.php:15
1× select repeat(?) walked, %s at script.php:4
queries <= 5: kept
queries <= 4: breached
sql time <= 100ms: breached
*#*stored* queries <= 0: breached
