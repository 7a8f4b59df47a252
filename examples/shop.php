<?php

// The program that `make demo` profiles: Twig compiles and renders a page of products.

declare(strict_types=1);

require 'Twig/autoload.php';

/** @return array{name: string, price: float, tags: list<string>} */
function product(int $id): array
{
    return ['name' => "Item <$id>", 'price' => $id * 1.25, 'tags' => ['new', 'sale', "t$id"]];
}

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
    'row' => '<li>{{ p.name|title }}: {{ p.price|number_format(2) }} ({{ p.tags|sort|join(", ") }})</li>',
    'page' => '<ul>{% for p in products %}{% include "row" %}{% endfor %}</ul>',
]));
echo $twig->render('page', ['products' => array_map(product(...), range(1, 20_000))]);
