<?php

declare(strict_types=1);

require __DIR__ . '/../bootstrap.php';

// As under Symfony's Runtime, the request is gone before the script ends.
(function (App\Kernel $kernel): void {
    $response = $kernel->handle($request = Symfony\Component\HttpFoundation\Request::createFromGlobals())->send();
    $kernel->terminate($request, $response);
})(new App\Kernel('prod', false));
