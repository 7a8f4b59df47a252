<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\EntityManager;
use Memcached;
use stdClass;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Messenger\MessageBusInterface;
use Symfony\Contracts\EventDispatcher\EventDispatcherInterface;
use Symfony\Contracts\HttpClient\HttpClientInterface;
use Twig\Environment;

final class ShopController
{
    public function __construct(
        private readonly EntityManager $entities,
        private readonly Environment $twig,
        private readonly HttpClientInterface $http,
        private readonly EventDispatcherInterface $events,
        private readonly MessageBusInterface $bus,
    ) {
    }

    /** Each row loads its brand, and a macro of the footer is slow. */
    public function products(): Response
    {
        $products = $this->entities->getRepository(Product::class)->findBy([], limit: 50);
        return new Response($this->twig->render('products.html.twig', ['products' => $products]));
    }

    /** One trip to the cache for each price. */
    public function prices(): Response
    {
        $cache = new Memcached();
        $cache->addServer(getenv('SHOP_MEMCACHED'), 0);
        for ($sum = 0, $id = 1; $id <= 40; $id++) {
            $sum += $cache->get("price:$id") ?: 10;
        }
        return new Response((string) $sum);
    }

    /** Each answer is waited for before the next request goes out. */
    public function checkout(int $cart): Response
    {
        foreach (range(1, 6) as $item) {
            $this->http->request('POST', getenv('SHOP_API') . "/tax/$item?key=hunter2")->getContent(false);
        }
        $this->events->dispatch(new stdClass(), 'shop.order_placed');
        $this->bus->dispatch(new Receipt($cart));
        return new Response('Thank you');
    }
}
