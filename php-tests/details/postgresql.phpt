--TEST--
Queries to PostgreSQL appear as shapes, through pgsql and PDO
--EXTENSIONS--
pgsql
pdo
pdo_pgsql
--INI--
xhprof.collect_additional_info=1
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$bin = max(glob('/usr/lib/postgresql/*/bin'));
// PostgreSQL refuses to run as root.
$as = trim(shell_exec('id -u')) === '0' ? ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups'] : [];
run([...$as, "$bin/initdb", '--no-sync', '-A', 'trust', '-U', 'test', "$folder/data"]);
serve([...$as, "$bin/postgres", '-D', "$folder/data", '-h', '', '-k', $folder], "$folder/log", stop_signal: 2);
$db = wait_for('PostgreSQL', fn () => pg_connect("host=$folder user=test dbname=postgres"));
$pdo = new PDO("pgsql:host=$folder;user=test;dbname=postgres");
pg_prepare($db, 'find', "SELECT $1::text AS found, 'hunter'");
$statement = $pdo->prepare('SELECT ?::text AS "Kept Name"');
xhprof_enable();
pg_query($db, 'SELECT $tag$hunter$tag$ AS "Kept Name", E\'hun\\\'ter\' AS b -- hunter');
pg_query_params($db, 'SELECT $1::text AS bound', ['hunter']);
pg_execute($db, 'find', ['hunter']);
$statement->execute(['hunter']);
show(xhprof_disable());
?>
--EXPECTF--
main()==>PDOStatement::execute#SELECT ?::text AS "Kept Name" 1
main()==>pg_execute#SELECT %s::text AS found, ? 1
main()==>pg_query#SELECT ? AS "Kept Name", ? AS b 1
main()==>pg_query_params#SELECT %s::text AS bound 1
