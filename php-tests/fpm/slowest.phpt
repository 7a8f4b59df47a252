--TEST--
The slowest requests of a pool: a slow service, work after the response, a share traced, a timeout
--SKIPIF--
<?php

require 'Fpm.php';
echo Fpm::binary() ? '' : 'skip no FPM';
?>
--FILE--
<?php

require 'Fpm.php';
require 'reports.php';


$fpm = new Fpm(['xhprof.auto_start=sampled', 'xhprof.collect_additional_info=1', 'xhprof.auto_hierarchical_share=25%']);
$page = script('
$_GET["slow"] && array_map(fn () => file_get_contents("' . api() . '/tax/7"), range(1, 10));
fastcgi_finish_request();
usleep(10_000);');
for ($request = 0; $request < 80; $request++) {
    $fpm->get($page, "/checkout/$request?slow=" . (int) ($request % 10 === 0));
}
wait_for('the profiles', fn () => count(saved("$fpm->folder/auto")) === 80);
[$route] = json_decode(command('routes', $fpm->folder, '--since', '1h', '--json'), true)['routes'];
echo "{$route['route']}: {$route['requests']} requests, ";
echo preg_replace('~127.0.0.1:\d+~', 'api', $route['slowest'][0]['what']), "\n";
check('work after the response is beside it', $route['after_response_ns'] >= 1e7);
$slowest = report("$fpm->folder/{$route['slowest_run']}", '--timeline');
check('the response is marked', $slowest['response_ns'] >= 2e8 && $slowest['total']['wall_ns'] - $slowest['response_ns'] >= 1e7);
$rates = array_unique(array_map(fn ($one) => "{$one['mode']} {$one['run']['rate']}", saved("$fpm->folder/auto")));
sort($rates);
echo implode(', ', $rates), "\n";

$fpm = new Fpm(['xhprof.auto_start=sampled', 'xhprof.auto_flush=1s'], directives: 'request_terminate_timeout = 7');
echo $fpm->get(script('sleep(60);'), '/export/3'), "\n";
wait_for('its death', fn () => str_contains(command('routes', $fpm->folder), 'Killed'));
$killed = report("$fpm->folder/auto");
check('a request is never cut into parts', $killed['runs'] === 1);
echo $killed['run']['url'], ' ', $killed['last_seen']['call'], "\n";
?>
--EXPECTF--
/checkout/{id}: 80 requests, GET http://api/tax/{id}
hierarchical 0.25, sampled 0.75
the worker died
/export/{id} file %s/script.php → sleep
