<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\EntityManager;
use Doctrine\ORM\ORMSetup;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Bundle\TwigBundle\TwigBundle;
use Symfony\Component\Cache\Adapter\PhpFilesAdapter;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\HttpKernel\Kernel as BaseKernel;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

final class Kernel extends BaseKernel
{
    use MicroKernelTrait;

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new TwigBundle()];
    }

    public function getProjectDir(): string
    {
        return dirname(__DIR__);
    }

    public function getCacheDir(): string
    {
        return getenv('SHOP_DATA') . '/var/cache';
    }

    public function getLogDir(): string
    {
        return getenv('SHOP_DATA') . '/var/log';
    }

    public static function entityManager(): EntityManager
    {
        $cache = getenv('SHOP_DATA') . '/var/cache';
        $metadata = new PhpFilesAdapter('orm', 0, $cache);
        $settings = ORMSetup::createAttributeMetadataConfiguration([__DIR__], false, "$cache/proxies", $metadata);
        $settings->setAutoGenerateProxyClasses(2);
        $database = getenv('SHOP_MYSQL')
            ? ['driver' => 'pdo_mysql', 'unix_socket' => getenv('SHOP_MYSQL'), 'dbname' => 'symfony_shop', 'user' => 'root']
            : ['driver' => 'pdo_sqlite', 'path' => getenv('SHOP_DATA') . '/shop.sqlite'];
        return EntityManager::create($database, $settings);
    }

    private function configureContainer(ContainerConfigurator $container): void
    {
        $container->extension('framework', [
            'secret' => 'shop',
            'router' => ['utf8' => true],
            'annotations' => false,
            'messenger' => true,
            'http_client' => ['default_options' => ['no_proxy' => '*']],
        ]);
        $services = $container->services()->defaults()->autowire()->autoconfigure();
        $services->set(EntityManager::class)->factory([self::class, 'entityManager']);
        $services->set(ShopController::class)->public();
        $services->set(ImportCommand::class);
        $services->set(ReceiptSender::class)->tag('messenger.message_handler');
        $services->get(ReceiptSender::class)->tag('kernel.event_listener', ['event' => 'shop.order_placed', 'method' => 'warn']);
    }

    private function configureRoutes(RoutingConfigurator $routes): void
    {
        $routes->add('product_list', '/products')->controller([ShopController::class, 'products']);
        $routes->add('product_prices', '/prices')->controller([ShopController::class, 'prices']);
        $routes->add('checkout', '/checkout/{cart}')->controller([ShopController::class, 'checkout']);
    }
}
