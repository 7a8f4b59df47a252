--TEST--
A call to MongoDB is a wait, whether or not a server answers
--EXTENSIONS--
mongodb
--FILE--
<?php

require 'reports.php';

$program = script('$manager = new MongoDB\Driver\Manager("mongodb://" . rawurlencode(__DIR__ . "/none.sock"));
    try { $manager->executeQuery("shop.orders", new MongoDB\Driver\Query(["user" => "hunter"])); } catch (Exception) {}
');
in_every_mode(fn ($settings) => show_io(record([...$settings, ...load('mongodb')], $program), 'wait'));
?>
--EXPECT--
1× MongoDB\Driver\Manager::executeQuery at script.php:2
