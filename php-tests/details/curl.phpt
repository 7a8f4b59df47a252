--TEST--
An outgoing request keeps its scheme, host and masked path
--EXTENSIONS--
curl
--INI--
xhprof.collect_additional_info=1
--FILE--
<?php

require 'processes.php';

$server = web_server([], script('echo "answer\n";'));
$curl = curl_init();
curl_setopt($curl, CURLOPT_PROXY, '');
xhprof_enable(0, ['ignored_functions' => ['curl_setopt', 'str_replace']]);
foreach ([12, 345] as $id) {
    curl_setopt($curl, CURLOPT_URL, str_replace('://', '://user:hunter@', $server) . "/users/$id/orders?token=hunter#hunter");
    curl_exec($curl);
}
try {
    curl_exec(new stdClass());
} catch (TypeError) {
    leaf();
}
$profile = xhprof_disable();
show($profile);
var_dump(str_contains(json_encode($profile), 'hunter'));
?>
--EXPECTF--
answer
answer
main()==>curl_exec 1
main()==>curl_exec#http://127.0.0.1:%d/users/{id}/orders%S 2
main()==>leaf 1
bool(false)
