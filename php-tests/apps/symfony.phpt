--TEST--
The first report names each problem of the Symfony shop
--EXTENSIONS--
pdo
pdo_sqlite
mbstring
curl
igbinary
msgpack
memcached
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$shop = __DIR__ . '/../../examples/symfony-shop';
putenv('SHOP_DATA=' . scratch());
putenv('SHOP_MEMCACHED=' . memcached());
putenv('SHOP_API=' . api());
$php = [
    ...extensions('pdo', 'pdo_sqlite', 'mbstring', 'ctype', 'tokenizer', 'xml', 'dom', 'iconv', 'curl'),
    ...extensions('igbinary', 'msgpack', 'memcached'),
    'include_path=/usr/share/php', 'error_reporting=1',
];

in_every_mode(function ($settings) use ($shop, $php) {
    echo route(record([...$settings, ...$php], "$shop/bin/console", 'shop:import')), "\n";
    $get = site([...$settings, ...$php], "$shop/public/index.php");
    foreach (['/products?days=2000000', '/prices', '/checkout/7'] as $page) {
        echo route($file = $files[] = $get($page)), "\n";
        show_repeats($file);
    }
    echo sections($file, ['event', 'job'], 19), "\n", route($get('/nothing', 404)), "\n";
    check('transfers in a row are found', str_contains(findings($files[2]), 'http_in_a_row'));
    $names = array_column(report($files[0])['functions'], 'name');
    check('the macro has its name', in_array('view macros.html.twig macro visitors', $names));
    check('no template goes by its class', !preg_grep('/^__TwigTemplate_/', $names));
    $classic = command('export', $files[0], '--format', 'xhgui');
    check('the classic array keeps those', str_contains($classic, '__TwigTemplate_') && !str_contains($classic, 'view '));
});

$leaking = [xhprof(), 'xhprof.auto_start=sampled', 'xhprof.auto_flags=heap', 'memory_limit=48M', ...$php];
ob_start();
$file = record($leaking, "$shop/bin/console", 'shop:import', '100000');
ob_end_clean();
[$holder] = report($file, '--holders')['holders'];
check('the entity manager holds the leak', str_starts_with($holder['name'], 'Doctrine\ORM\UnitOfWork->'));
check('the import allocated it', $holder['allocated_in']['name'] === 'App\ImportCommand::execute');
?>
--EXPECTF--
shop:import
product_list
50× SELECT t0.id AS id_1, t0.name AS name_2 FROM Brand t0 WHERE t0.id = ? at row.html.twig:2 in products.html.twig:4
product_prices
40× GET price:{id} at ShopController.php:40 in ShopController.php:39
checkout
6× POST http://api/tax/{id} → 200 at ShopController.php:49 in ShopController.php:48
%Sevent shop.order_placed, job App\Receipt
no route
