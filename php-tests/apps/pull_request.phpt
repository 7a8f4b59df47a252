--TEST--
A query in a loop fails the job, whose Markdown names the query and the template's line
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$shop = scratch();
exec('cp -r ' . escapeshellarg(__DIR__ . '/../../examples/laravel-shop/.') . ' ' . escapeshellarg($shop));
putenv('SHOP_DATA=' . scratch());
$php = [...extensions('pdo', 'pdo_sqlite', 'mbstring', 'ctype', 'tokenizer'), 'include_path=/usr/share/php', 'error_reporting=1'];
echo php($php, "$shop/artisan", 'shop:install');

$card = file_get_contents($view = "$shop/resources/views/card.blade.php");
foreach (['main' => str_replace('->author->name', '->author_id', $card), 'branch' => $card] as $side => $template) {
    file_put_contents($view, $template);
    array_map(unlink(...), glob(getenv('SHOP_DATA') . '/views/*'));
    $settings = [xhprof(), 'xhprof.auto_start=hierarchical', 'xhprof.collect_additional_info=1', ...$php, ...opcache()];
    $get = site($settings, "$shop/public/index.php");
    $get('/posts');
    echo "$side: ", findings($runs[$side] = $get('/posts')), "\n";
}
putenv("GITHUB_WORKSPACE=$shop");
echo command('check', $runs['branch'], '--baseline', $runs['main'], '--rule', 'queries <= baseline', '--markdown', '--annotations');
echo implode("\n", preg_grep('/ queries:|`select.*authors|card.blade.php:3/', explode("\n", command('diff', ...array_values($runs), ...['--markdown', '-n', '5']))));
?>
--EXPECTF--
main: no findings
branch: repeated_io
::error file=resources/views/card.blade.php,line=3,title=Budget broken%c3A queries <= baseline::Measured 61.%c0A0 → 60× select * from "authors" where "authors"."id" = ? limit ? at card.blade.php:3, in the loop at index.blade.php:2

| Result | Rule | Measured |  |
| --- | --- | --: | --- |
| FAIL | `queries <= baseline` | 61 | limit 1, baseline 1 `(--rule:1)` |

#### Behind queries <= baseline

| Amount | Cause and place |
| --: | --- |
| 0 → 60× | `select * from "authors" where "authors"."id" = ? limit ?` |
|  | `card.blade.php:3, in the loop at index.blade.php:2` |

#### 1 rule on 1 run: 1 broken
1 → 61 queries: +60 (+6,000%c)
| new → 60 | +%s | `select * from "authors" where "authors"."id" = ? limit ?` |
|  |  | `card.blade.php:3, in the loop at index.blade.php:2` |
