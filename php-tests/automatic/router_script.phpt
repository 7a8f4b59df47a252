--TEST--
PHP's own server saves a request that only its router script serves
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$router = script('function page() { echo "page\n"; } page();', 'router.php');
$server = web_server([xhprof(), "xhprof.output_dir=$folder", 'xhprof.auto_start=hierarchical'], $router);
echo file_get_contents("$server/shop/cart");
[$saved] = wait_for('the profile', fn () => saved("$folder/auto"));
echo json_encode([names($saved), $saved['run']['url'], basename($saved['run']['script']), $saved['run']['status']]);
?>
--EXPECT--
page
["page","\/shop\/cart","router.php",200]
