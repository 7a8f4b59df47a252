<?php

declare(strict_types=1);

require 'Symfony/autoload.php';
require 'Doctrine/ORM/autoload.php';
require 'Twig/autoload.php';

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, 'App\\') && is_file($file = __DIR__ . '/src/' . substr($class, 4) . '.php')) {
        require $file;
    }
});

getenv('SHOP_DATA') ?: exit("Set SHOP_DATA to a folder.\n");
