<?php

declare(strict_types=1);

namespace App;

use Illuminate\Support\Facades\Event;
use Illuminate\Support\Facades\Route;
use Illuminate\Support\ServiceProvider;

final class ShopProvider extends ServiceProvider
{
    public function boot(): void
    {
        Route::get('/posts', [ShopController::class, 'posts']);
        Route::get('/posts/{slug}', [ShopController::class, 'post']);
        Route::get('/products', [ShopController::class, 'products']);
        Route::get('/prices', [ShopController::class, 'prices']);
        Route::get('/checkout/{cart}', [ShopController::class, 'checkout']);
        Route::get('/statistics', [ShopController::class, 'statistics']);
        Event::listen(OrderPlaced::class, function (OrderPlaced $order): void {
            usleep(20_000);
            dispatch(new SendReceipt($order->cart));
        });
    }
}
