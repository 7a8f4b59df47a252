<?php

// Twig renders a product table.

require 'Twig/autoload.php';

final class Product
{
    public function __construct(private int $id)
    {
    }

    public function getName(): string
    {
        return "Item <$this->id>";
    }

    public function getPrice(): float
    {
        return $this->id * 1.25;
    }

    /** @return list<string> */
    public function getTags(): array
    {
        return ['new', 'sale', "t$this->id"];
    }
}

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
    'base' => '<html>{% block body %}{% endblock %}</html>',
    'row' => '<tr><td>{{ p.name|upper }}</td><td>{{ p.price|number_format(2) }}</td>'
        . '<td>{{ p.tags|join(", ") }}</td></tr>',
    'page' => '{% extends "base" %}{% block body %}{% for p in products %}{% include "row" %}{% endfor %}'
        . '{% endblock %}',
]));
$products = array_map(fn (int $id): Product => new Product($id), range(1, 2500));

return function () use ($twig, $products): void {
    $twig->render('page', ['products' => $products]);
};
