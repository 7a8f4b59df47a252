--TEST--
Slim's route is its pattern, unless the program has set one
--EXTENSIONS--
mbstring
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$router = script('require "Slim/autoload.php";
    $_SERVER["SCRIPT_NAME"] = "/index.php";
    $app = new Slim\App();
    $app->get("/", fn () => "home");
    $app->group("/users", fn () => $this->get("/{name}", fn () => "user"));
    $app->get("/own", fn () => xhprof_label("route", "mine"));
    $app->run();');
in_every_mode(function ($settings) use ($router) {
    $get = site([...$settings, 'error_reporting=1'], $router);
    echo implode(', ', array_map(route(...), [$get('/'), $get('/users/alice'), $get('/own'), $get('/nothing', 404)]));
});
?>
--EXPECT--
/, /users/{name}, mine, no route
