--TEST--
The first report names each problem of the Laravel shop
--EXTENSIONS--
pdo
mysqlnd
pdo_mysql
mbstring
curl
igbinary
redis
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$shop = __DIR__ . '/../../examples/laravel-shop';
putenv('SHOP_DATA=' . scratch());
putenv('SHOP_MYSQL=' . mariadb());
putenv('SHOP_REDIS=' . redis());
putenv('SHOP_API=' . api());
$php = [
    ...extensions('mysqlnd', 'pdo', 'pdo_mysql', 'mbstring', 'ctype', 'tokenizer', 'curl', 'igbinary', 'redis'),
    'include_path=/usr/share/php', 'error_reporting=1',
];
echo php($php, "$shop/artisan", 'shop:install');

in_every_mode(function ($settings) use ($shop, $php) {
    $get = site([...$settings, ...$php], "$shop/public/index.php");
    foreach (['/posts', '/products', '/prices', '/posts/post-7', '/checkout/7'] as $page) {
        echo route($file = $files[$page] = $get($page)), "\n";
        show_repeats($file);
    }
    echo sections($file, ['event'], 19), "\n", route($get('/nothing', 404)), "\n";
    $tree = report($files['/posts'], '--tree', '--min', '0', '--app')['tree'];
    check('the footer is a template', in_array('view footer.blade.php', array_column($tree, 'name')));
    check('it takes time', split($files['/posts'])['template'] > 0);
    foreach ($tree as ['depth' => $depth, 'file' => $path, 'kind' => $kind]) {
        $is_framework[$depth] = in_array($kind, ['user', 'file']) && str_starts_with($path, '/usr/share/php/');
        check('framework frames are folded', !$is_framework[$depth] || !$is_framework[$depth - 1]);
    }
    echo verdict($files['/posts'], 'view card.blade.php queries <= 60');

    $file = record([...$settings, ...$php], "$shop/artisan", 'queue:work', '--once', '--quiet');
    echo route($file), ': ', sections($file, ['job']), "\n";
    echo route(record([...$settings, ...$php], "$shop/artisan", 'queue:clear', '--force', '--quiet')), "\n";
});
?>
--EXPECT--
/posts
60× select * from `authors` where `authors`.`id` = ? limit ? at card.blade.php:3 in index.blade.php:2
/products
99× select * from `authors` where `authors`.`id` = ? limit ? at products.blade.php:13 in products.blade.php:11
/prices
40× GET price:{id} at ShopController.php:36 in ShopController.php:35
/posts/{slug}
/checkout/{cart}
6× POST http://api/tax/{id} → 200 at ShopController.php:45 in ShopController.php:44
event App\OrderPlaced
no route
view card.blade.php queries <= 60: kept
App\SendReceipt: command queue:work, job App\SendReceipt
queue:clear
