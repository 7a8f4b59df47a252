<?php

// Servers on Unix sockets or loopback, which stop when the test ends.

require_once __DIR__ . '/processes.php';

function wait_for_socket(string $path): string
{
    wait_for($path, fn () => stream_socket_client("unix://$path"));
    return $path;
}

/** Returns its socket. Anybody may use it, and it has the databases `shop` and `wordpress`. */
function mariadb(): string
{
    $folder = scratch();
    mkdir("$folder/shop");
    mkdir("$folder/wordpress");
    serve([
        '/usr/sbin/mariadbd', '--no-defaults', "--datadir=$folder", '--user=' . trim(shell_exec('id -un')),
        '--skip-grant-tables', '--skip-networking', "--socket=$folder/socket", '--innodb-log-file-size=4M',
        '--innodb-flush-log-at-trx-commit=0',
    ], "$folder/log");
    wait_for('MariaDB', fn () => str_contains(file_get_contents("$folder/log"), 'ready for connections'));
    return "$folder/socket";
}

function redis(): string
{
    $folder = scratch();
    serve(['redis-server', '--port', '0', '--unixsocket', "$folder/socket", '--save', ''], "$folder/log");
    return wait_for_socket("$folder/socket");
}

function memcached(): string
{
    $folder = scratch();
    serve(['memcached', '-u', trim(shell_exec('id -un')), '-s', "$folder/socket"], "$folder/log");
    return wait_for_socket("$folder/socket");
}

/** It answers after 20 ms, with 404 for `/missing`, and redirects `/moved`. */
function api(): string
{
    return web_server([], script('
        usleep(20_000);
        str_starts_with($_SERVER["REQUEST_URI"], "/missing") && http_response_code(404);
        $_SERVER["REQUEST_URI"] === "/moved" && header("Location: /here");
        echo "<ok/>";
    '));
}
