--TEST--
A cache command has the shape of its key, and never a value or a password
--EXTENSIONS--
igbinary
msgpack
redis
memcached
apcu
--FILE--
<?php

require 'reports.php';

$program = script('require "/usr/share/php/Predis/autoload.php";
    $redis = new Redis();
    $redis->connect($argv[1]);
    $redis->getLastError();
    $redis->set("user:42:mail", "hunter");
    $redis->mset(["a:7" => "hunter"]);
    $redis->mget(["price:1", "price:2"]);
    $redis->eval("return 1 -- hunter");
    $predis = new Predis\Client("unix:$argv[1]");
    $predis->pipeline(fn ($pipe) => [$pipe->incr("hits:1"), $pipe->incr("hits:2")]);
    $predis->echo("hunter");
    $predis->blpop("queue:hunter@example.test", 0.05);
    $memcached = new Memcached();
    $memcached->addServer($argv[2], 0);
    $memcached->setByKey("hunter", "cart:9", "hunter");
    $memcached->getMulti(["cart:9"]);
    apcu_store(["config" => "hunter"]);
    apcu_fetch("config");
');
$sockets = [redis(), memcached()];
$extensions = [...extensions('igbinary', 'msgpack', 'redis', 'memcached', 'apcu'), 'apc.enable_cli=1', 'error_reporting=1'];
in_every_mode(function ($settings) use ($program, $sockets, $extensions) {
    $file = record([...$settings, ...$extensions], $program, ...$sockets);
    check('the answer is waited for', show_io($file, 'cache')['BLPOP …'] >= 40);
    check('no secret is saved', !str_contains(file_get_contents($file), 'hunter'));
});
$file = record([xhprof(), 'xhprof.auto_start=sampled', ...$extensions], $program, ...$sockets);
check('keys need their setting', !preg_match('/price|cart|hits/', file_get_contents($file)));
echo verdict($file, 'cache <= 12');
?>
--EXPECT--
1× BLPOP … at script.php:12
1× ECHO by fwrite at script.php:11
1× EVAL by Redis::eval at script.php:8
1× FETCH config at script.php:18
1× GETMULTI cart:{id} at script.php:16
1× MGET price:{id} at script.php:7
1× MSET a:{id} at script.php:6
1× PIPELINE by fwrite at script.php:10
1× Redis::connect at script.php:3
1× SET cart:{id} at script.php:15
1× SET user:{id}:mail at script.php:5
1× STORE config at script.php:17
1× stream_socket_client at script.php:10
2× INCR hits:{id} at script.php:10
cache <= 12: kept
