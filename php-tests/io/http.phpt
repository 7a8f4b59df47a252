--TEST--
A request has its method, masked URL and status, however it is sent
--EXTENSIONS--
curl
--FILE--
<?php

require 'reports.php';

$program = script('$handle = fn ($path) => curl_init("$argv[1]$path") ?: exit;
    $options = [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => ""];
    curl_setopt_array($post = $handle("/orders/1?key=hunter"), $options + [CURLOPT_POSTFIELDS => "hunter"]);
    curl_exec($post);
    $multi = curl_multi_init();
    foreach (["/stock/1", "/stock/2", "/stock/3", "/missing"] as $path) {
        curl_setopt_array($easy = $handle($path), $options);
        curl_multi_add_handle($multi, $easy);
    }
    do { curl_multi_exec($multi, $running); curl_multi_select($multi, 0.1); } while ($running);
    curl_multi_remove_handle($multi, $easy);
    unset($multi, $easy);
    file_get_contents("$argv[1]/moved");
    @file_get_contents("$argv[1]/missing/7", context: stream_context_create(["http" => ["method" => "DELETE"]]));
    stream_get_contents(fopen("$argv[1]/body", "r"));
    md5_file("$argv[1]/hashed");
    @file_get_contents("http://127.0.0.1:1/refused");
');
$api = api();
in_every_mode(function ($settings) use ($program, $api) {
    $file = record([...$settings, ...load('curl')], $program, $api);
    $times = show_io($file, 'http', except: '/^curl_multi/');
    check('transfers have their own times', max($times) >= 3 * 20);
    $split = split($file);
    check('they do not count twice', $split['http'] >= 10 * 20 && $split['http'] <= report($file)['total']['wall_ns'] / 1e6);
    check('no secret is saved', !str_contains(file_get_contents($file), 'hunter'));
    echo verdict($file, 'http <= 10');
});
?>
--EXPECT--
1× DELETE http://api/missing/{id} → 404 at script.php:14
1× GET http://api/body → 200 at script.php:15
1× GET http://api/hashed → 200 at script.php:16
1× GET http://api/missing → 404 at script.php:8
1× GET http://api/moved → 200 at script.php:13
1× GET http://api/refused → 0 at script.php:17
1× POST http://api/orders/{id} → 200 at script.php:4
3× GET http://api/stock/{id} → 200 at script.php:8
http <= 10: kept
