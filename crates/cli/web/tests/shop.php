<?php

// A page with a query in a loop. Its arguments: how many products, and a route.
// phpcs:disable PSR1.Files.SideEffects

declare(strict_types=1);

namespace Shop;

function price(\PDO $database, int $id): int
{
    return (int) $database->query("SELECT price AS `<img src=x>` FROM products WHERE id = $id")->fetchColumn();
}

function total(\PDO $database, int $products): int
{
    for ($id = 1, $total = 0; $id <= $products; $id++) {
        $total += price($database, $id);
    }
    usleep(1000 * $products);
    return $total;
}

function menu(int $depth): void
{
    $depth > 0 ? menu($depth - 1) : usleep(20_000);
}

function page(int $products): void
{
    $database = new \PDO('sqlite::memory:');
    $database->exec('CREATE TABLE products (id, price)');
    total($database, $products);
    menu(3);
}

xhprof_label('route', $argv[2]);
page((int) $argv[1]);
require __DIR__ . '/vendor/library.php';
\library_outer();
