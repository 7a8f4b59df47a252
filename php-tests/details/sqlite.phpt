--TEST--
Queries group by shape in both modes, and no value reaches the profile
--EXTENSIONS--
pdo
pdo_sqlite
sqlite3
--INI--
xhprof.collect_additional_info=1
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

class Connection extends PDO
{
}
$pdo = new Connection('sqlite::memory:');
$pdo->exec('CREATE TABLE users (id INT, secret TEXT)');
$find = $pdo->prepare('SELECT id FROM users WHERE secret = ?');
$native = new SQLite3(':memory:');
$one = $native->prepare("SELECT 'hunter'");
xhprof_enable();
for ($i = 0; $i < 50; $i++) {
    $pdo->query("SELECT id FROM users /* hunter */ WHERE id = $i AND secret = 'hunter$i'");
    $find->execute(["hunter$i"]);
    $one->execute();
    $native->querySingle("SELECT $i");
}
$pdo->exec(statement: "DELETE FROM users WHERE secret = 'a==>b@1'");
show(xhprof_disable());
xhprof_sample_enable();
$pdo->query('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000) SELECT max(i) FROM n');
echo current(preg_grep('/PDO/', xhprof_sample_disable()));
?>
--EXPECTF--
main()==>PDO::exec#DELETE FROM users WHERE secret = ? 1
main()==>PDO::query#SELECT id FROM users WHERE id = ? AND secret = ? 50
main()==>PDOStatement::execute#SELECT id FROM users WHERE secret = ? 50
main()==>SQLite3::querySingle#SELECT ? 50
main()==>SQLite3Stmt::execute#SELECT ? 50
main()==>PDO::query#WITH RECURSIVE n(i) AS (SELECT ? UNION ALL %s
