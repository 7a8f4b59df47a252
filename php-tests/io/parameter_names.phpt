--TEST--
An event is never named after a request's parameter
--FILE--
<?php

require 'reports.php';

$router = script('namespace Illuminate\Events;
class Dispatcher { function dispatch($name) { usleep(30000); } }
foreach ([...array_keys($_GET), "order.placed"] as $name) (new Dispatcher())->dispatch($name);');
in_every_mode(fn ($settings) => print(sections(site($settings, $router)('/?hunter=1'), ['event'])));
?>
--EXPECT--
event *, event order.placed
