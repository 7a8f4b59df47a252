<?php

return [
    'default' => getenv('SHOP_MYSQL') ? 'mysql' : 'sqlite',
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'database' => storage_path('shop.sqlite')],
        'mysql' => ['driver' => 'mysql', 'unix_socket' => getenv('SHOP_MYSQL'), 'database' => 'shop', 'username' => 'root'],
    ],
    'redis' => [
        'client' => extension_loaded('redis') ? 'phpredis' : 'predis',
        'default' => ['host' => getenv('SHOP_REDIS'), 'port' => 0, 'scheme' => 'unix', 'path' => getenv('SHOP_REDIS')],
    ],
];
