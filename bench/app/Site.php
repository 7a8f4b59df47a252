<?php

declare(strict_types=1);

namespace Xhprof\Bench;

use CurlHandle;

final class Site
{
    /** Each application's routes, and how a whole answer ends. */
    public const ROUTES = [
        'WordPress' => [
            '/' => '</html>',
            '/first-light/' => '</html>',
            '/sample-page/' => '</html>',
            '/category/travel/' => '</html>',
            '/search/garden/' => '</html>',
            '/feed/' => '</rss>',
            '/wp-json/wp/v2/posts' => ']',
        ],
        // It sends 100 queries.
        'Laravel' => ['/products' => '</html>'],
        // It sends 51.
        'Symfony' => ['/products?days=1' => '</html>'],
        // It sends 2.
        'Laravel-small' => ['/posts/post-1' => '</article>'],
    ];

    public static function request(string $setting, string $route, string $application = 'WordPress'): CurlHandle
    {
        $request = curl_init("http://127.0.0.1$route");
        curl_setopt_array($request, [
            CURLOPT_HTTPHEADER => ["X-Setting: $setting", "X-Application: $application"],
            CURLOPT_PRIVATE => [$route, self::ROUTES[$application][$route]],
            CURLOPT_PROXY => '',
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_TIMEOUT => 30,
        ]);
        return $request;
    }

    /** What is wrong with a finished request, if anything. */
    public static function fault(CurlHandle $request): ?string
    {
        [$route, $ending] = curl_getinfo($request, CURLINFO_PRIVATE);
        $status = curl_getinfo($request, CURLINFO_RESPONSE_CODE);
        $body = rtrim((string) curl_multi_getcontent($request));
        return match (true) {
            $status !== 200 => "$route has status $status",
            !str_ends_with($body, $ending) => "$route is cut short",
            str_contains($body, 'xhprof') => "$route shows a message of the profiler",
            default => null,
        };
    }
}
