--TEST--
A job that only carries a listener goes by the listener
--FILE--
<?php

require 'reports.php';

$program = script('namespace Illuminate\Events { class CallQueuedListener { public $class = "App\SendInvoice"; } }
namespace Illuminate\Bus {
    class Dispatcher { function dispatchNow($job) { usleep(30000); } }
    (new Dispatcher())->dispatchNow(new \Illuminate\Events\CallQueuedListener());
}');
in_every_mode(fn ($settings) => print(sections(record($settings, $program), ['job'])));
?>
--EXPECT--
job App\SendInvoice
