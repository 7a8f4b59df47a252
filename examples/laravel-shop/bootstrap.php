<?php

declare(strict_types=1);

use Illuminate\Contracts;
use Illuminate\Foundation;

require 'Illuminate/autoload.php';
require 'GuzzleHttp/autoload.php';
require 'Predis/autoload.php';

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, 'App\\') && is_file($file = __DIR__ . '/app/' . substr($class, 4) . '.php')) {
        require $file;
    }
});

$data = getenv('SHOP_DATA') ?: exit("Set SHOP_DATA to a folder.\n");
is_dir("$data/views") || mkdir("$data/views");
$_SERVER['APP_SERVICES_CACHE'] = "$data/services.php";
$_SERVER['APP_PACKAGES_CACHE'] = "$data/packages.php";

$app = new Foundation\Application(__DIR__);
$app->useStoragePath($data);
$app->singleton(Contracts\Http\Kernel::class, Foundation\Http\Kernel::class);
$app->singleton(Contracts\Console\Kernel::class, App\ConsoleKernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);
return $app;
