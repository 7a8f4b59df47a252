<?php

// What `artisan serve` runs.

declare(strict_types=1);

require __DIR__ . '/public/index.php';
