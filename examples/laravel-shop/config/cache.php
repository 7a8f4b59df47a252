<?php

return [
    'default' => getenv('SHOP_REDIS') ? 'redis' : 'array',
    'stores' => ['array' => ['driver' => 'array'], 'redis' => ['driver' => 'redis']],
];
