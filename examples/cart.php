<?php

// A page with a query in a loop, as the README profiles it.

declare(strict_types=1);

function price(PDO $database, int $id): float
{
    return (float) $database->query("SELECT price FROM products WHERE id = $id")->fetchColumn();
}

/** @param list<int> $ids */
function total(PDO $database, array $ids): float
{
    $total = 0.0;
    foreach ($ids as $id) {
        $total += price($database, $id);
    }
    return $total;
}

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE products (id INT, price REAL)');
$rows = array_map(fn (int $id): string => "($id, 9.99)", range(1, 5000));
$database->exec('INSERT INTO products VALUES ' . implode(', ', $rows));
echo total($database, range(4801, 5000)), "\n";
