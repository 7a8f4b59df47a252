<?php

declare(strict_types=1);

namespace App;

use GuzzleHttp\Client;
use GuzzleHttp\Promise\Utils;
use Illuminate\Contracts\View\View;
use Illuminate\Support\Facades\Cache;
use Illuminate\Support\Facades\DB;

final class ShopController
{
    /** Each card asks for its author, and the footer is slow. */
    public function posts(): View
    {
        return view('index', ['posts' => Post::query()->limit(60)->get()]);
    }

    public function post(string $slug): View
    {
        return view('card', ['post' => Post::query()->where('slug', $slug)->firstOrFail()]);
    }

    /** 100 queries, and nothing else. */
    public function products(): View
    {
        return view('products', ['posts' => Post::query()->limit(99)->get()]);
    }

    /** One trip to the cache for each price. */
    public function prices(): array
    {
        return collect(range(1, 40))->map(
            fn (int $id): int => (int) Cache::get("price:$id", 10),
        )->all();
    }

    /** One request after another, and then three at once. */
    public function checkout(int $cart): string
    {
        $api = new Client(['base_uri' => getenv('SHOP_API'), 'proxy' => '', 'http_errors' => false]);
        for ($item = 1; $item <= 6; $item++) {
            $api->post("/tax/$item?key=hunter2");
        }
        Utils::unwrap(array_map(fn (int $depot): object => $api->getAsync("/stock/$depot"), [1, 2, 3]));
        event(new OrderPlaced($cart));
        return 'Thank you';
    }

    /** SQLite does the work of this query while its rows are fetched. */
    public function statistics(): array
    {
        return DB::select('select a.id from posts a, posts b, posts c where a.id + b.id + c.id = 3 * a.id * b.id * c.id');
    }
}
