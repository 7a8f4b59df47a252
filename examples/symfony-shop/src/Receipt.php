<?php

declare(strict_types=1);

namespace App;

final class Receipt
{
    public function __construct(public readonly int $cart)
    {
    }
}
