--TEST--
Classes that only have the names of a framework give no name, and no crash
--FILE--
<?php

require 'reports.php';

$router = script('
    namespace { class WP_Hook { function apply_filters() { usleep(15_000); } } class __TwigTemplate_a { function doDisplay() { usleep(1); } }
        function do_action($name) { (new WP_Hook())->apply_filters(); } define("WPINC", 1); define("REST_REQUEST", 1); define("MW_ENTRY_POINT", "api"); }
    namespace Twig { class Template {} }
    namespace Illuminate\Routing { class Router { public $current = [1]; } }
    namespace Slim { class Route { public static $finalized = true; public int $pattern; } }
    namespace Symfony\Component\HttpFoundation { class RequestStack { private $requests = [7]; } }
    namespace Symfony\Component\Console\Command { class Command { private int $name; static function run() { usleep(15_000); } } }
    namespace PHPUnit\Framework { class TestCase { public $name = [1]; function runBare() { usleep(15_000); } } }
    namespace Illuminate\Events { class Dispatcher { function dispatch(...$all) { usleep(15_000); } } }
    namespace Illuminate\Bus { class Dispatcher { function dispatchNow($job = null) { unset($job); usleep(15_000); } } }
    namespace {
        $kept = [new Illuminate\Routing\Router(), new Slim\Route(), new Symfony\Component\HttpFoundation\RequestStack()];
        (new WP_Hook())->apply_filters();
        do_action(1.5);
        (new __TwigTemplate_a())->doDisplay();
        Symfony\Component\Console\Command\Command::run();
        (new PHPUnit\Framework\TestCase())->runBare();
        (new Illuminate\Events\Dispatcher())->dispatch("hunter", "hunter");
        (new Illuminate\Bus\Dispatcher())->dispatchNow();
        header("X-Done: 1");
    }');
in_every_mode(function ($settings) use ($router) {
    $file = site($settings, $router)('/');
    echo route($file), ', [', sections($file, ['event', 'job', 'template'], 0), "]\n";
});
?>
--EXPECT--
no route, []
