<?php

declare(strict_types=1);

namespace App;

use Illuminate\Contracts\Queue\ShouldQueue;

final class SendReceipt implements ShouldQueue
{
    public function __construct(private readonly int $cart)
    {
    }

    public function handle(): void
    {
        usleep(30_000 + $this->cart);
    }
}
