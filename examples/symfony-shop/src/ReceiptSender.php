<?php

declare(strict_types=1);

namespace App;

final class ReceiptSender
{
    public function __invoke(Receipt $receipt): void
    {
        usleep(30_000 + $receipt->cart);
    }

    public function warn(): void
    {
        usleep(20_000);
    }
}
