<?php

// Profiles and saves a request with a peer, as its users do: by hand, after the response.

declare(strict_types=1);

(static function (): void {
    if (extension_loaded('excimer')) {
        $profiler = new ExcimerProfiler();
        $profiler->setPeriod(0.01);
        $profiler->start();
        $finish = function () use ($profiler): string {
            $profiler->stop();
            return $profiler->getLog()->formatCollapsed();
        };
    } else {
        tideways_xhprof_enable();
        $finish = fn (): string => serialize(tideways_xhprof_disable());
    }
    // Registered from a shutdown function, it runs after those of WordPress.
    register_shutdown_function('register_shutdown_function', function () use ($finish): void {
        fastcgi_finish_request();
        file_put_contents(getenv('PROFILE_FOLDER') . '/' . uniqid(), $finish());
    });
})();
