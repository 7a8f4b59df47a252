--TEST--
xhprof run saves and prints each request of artisan serve as it ends, and the viewer has it
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

[$shop, $folder] = [scratch(), scratch()];
exec('cp -r ' . escapeshellarg(__DIR__ . '/../../examples/laravel-shop/.') . ' ' . escapeshellarg($shop));
// With both of these, Laravel hides nearly all of its environment from the server.
touch("$shop/.env");
$settings = [...extensions('pdo', 'pdo_sqlite', 'mbstring', 'ctype', 'tokenizer'), 'variables_order=EGPCS'];
file_put_contents("$shop/php.ini", implode("\n", [...$settings, 'include_path=/usr/share/php', 'error_reporting=1', xhprof()]));
script('putenv("SHOP_DATA=' . $shop . '"); require __DIR__ . "/public/index.php";', 'server.php', $shop);
putenv("SHOP_DATA=$shop");
putenv("PHP_INI_SCAN_DIR=$shop");
putenv('BROWSER=true');
echo run([PHP_BINARY, "$shop/artisan", 'shop:install']);

$port = explode(':', stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false))[1];
$command = [getenv('XHPROF_COMMAND'), 'run', '--open', '-o', "$folder/", '--', PHP_BINARY, "$shop/artisan", 'serve', "--port=$port"];
$run = proc_open(['setsid', ...$command], [['file', '/dev/null', 'r'], ['file', "$shop/log", 'a'], ['redirect', 1]], $pipes);
register_shutdown_function(fn () => exec('kill -9 -' . proc_get_status($run)['pid']));
$logged = fn ($pattern) => wait_for($pattern, fn () => preg_match($pattern, file_get_contents("$shop/log"), $found) ? $found : null);

wait_for('the server', fn () => file_get_contents("http://127.0.0.1:$port/posts"));
[$line, $id] = $logged('~^GET /posts .* (\w{16})$~m');
echo "$line\n", route("$folder/$id"), "\n";
[, $origin, $token] = $logged('~Requests show at (\S+)/\?token=(\w+)~');
wait_for('the viewer', fn () => str_contains(file_get_contents("$origin/api/runs?token=$token"), $id));
?>
--EXPECTF--
GET /posts  200  %s  61 queries  %s
/posts
