--TEST--
Each pool has its own mode, rate and threshold, and no secret is saved
--SKIPIF--
<?php

require 'Fpm.php';
if (!Fpm::binary()) {
    exit('skip needs PHP-FPM');
}
?>
--FILE--
<?php

require 'Fpm.php';

$fpm = new Fpm(opcache(), [
'off' => [],
'all' => ['xhprof.auto_start' => 'hierarchical', 'xhprof.output_dir' => $all = scratch()],
'some' => ['xhprof.auto_start' => 'sampled', 'xhprof.auto_rate' => '0.25', 'xhprof.output_dir' => $some = scratch()],
'slow' => ['xhprof.auto_start' => 'sampled', 'xhprof.auto_min_duration' => '400', 'xhprof.output_dir' => $slow = scratch()],
]);
$page = script('usleep($_GET["sleep"] ?? 0); http_response_code(201); echo "page";');
$secrets = ['HTTP_COOKIE' => 'session=hunter', 'HTTP_AUTHORIZATION' => 'hunter', 'DATABASE_PASSWORD' => 'hunter'];
$fpm->get($page, '/', [], 'off');
$fpm->get($page, '/users/1234/edit?password=hunter', $secrets, 'all');
for ($i = 0; $i < 400; $i++) {
    $fpm->get($page, '/', [], 'some');
}
$fpm->get($page, '/quick', [], 'slow');
$fpm->get($page, '/slow?sleep=450000', [], 'slow');
$facts = fn ($run) => json_encode([$run['method'], strtok($run['url'], '?'), $run['status'], $run['reason'], $run['rate'], $run['min_duration_us']], JSON_UNESCAPED_SLASHES);
foreach ([$all, $some, $slow] as $folder) {
    echo $facts(wait_for('a profile', fn () => saved("$folder/auto"))[0]['run']), "\n";
}
$drawn = count(saved("$some/auto"));
check("$drawn of 400 were drawn", $drawn > 50 && $drawn < 150);
var_dump(saved("$fpm->folder/auto"), str_contains(file_get_contents(glob("$all/auto/*.json")[0]), 'hunter'));
?>
--EXPECT--
["GET","/users/{id}/edit",201,"auto",1,0]
["GET","/",201,"auto",0.25,0]
["GET","/slow",201,"slow",1,400000]
array(0) {
}
bool(false)
