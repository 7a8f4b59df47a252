--TEST--
Queries to MariaDB appear as shapes, through mysqli and PDO
--EXTENSIONS--
mysqlnd
mysqli
pdo
pdo_mysql
--INI--
xhprof.collect_additional_info=1
--FILE--
<?php

require 'servers.php';

$socket = mariadb();
$db = new mysqli('localhost', 'test', '', socket: $socket);
$pdo = new PDO("mysql:unix_socket=$socket", 'test');
$early = $db->prepare("SELECT ? AS early, 'hunter'");
xhprof_enable(0, ['ignored_functions' => ['mysqli::prepare', 'mysqli_prepare', 'mysqli_stmt::prepare', 'PDO::prepare']]);
$db->query('SELECT "hunter", 0x68756e746572 AS `quoted name` # hunter');
mysqli_query($db, "SELECT 1 IN (1, 2, 3), 'hun''ter'");
$early->execute(['hunter']);
$early->get_result();
foreach (['first', 'second'] as $column) {
    $statement = mysqli_prepare($db, "SELECT 1 AS $column");
    mysqli_stmt_execute($statement);
    unset($statement);
}
$early->prepare('SELECT 2 AS again');
$early->execute();
$pdo->prepare('SELECT :secret AS bound, "hunter"')->execute(['secret' => 'hunter']);
show(xhprof_disable());
unset($early);
?>
--EXPECTF--
main()==>PDOStatement::execute#SELECT :secret AS bound, ? 1
main()==>mysqli::query#SELECT ?%S AS `quoted name` 1
main()==>mysqli_query#SELECT ? IN (%r[?., ]+%r), ? 1
main()==>mysqli_stmt::execute#SELECT ? AS again 1
main()==>mysqli_stmt::execute#SELECT ? AS early, ? 1
main()==>mysqli_stmt::get_result 1
main()==>mysqli_stmt_execute#SELECT ? AS first 1
main()==>mysqli_stmt_execute#SELECT ? AS second 1
