--TEST--
WordPress has its kinds of page as routes, and its hooks as frames
--EXTENSIONS--
mysqlnd
mysqli
mbstring
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$root = scratch();
exec("cp -rL /usr/share/wordpress/. $root 2>/dev/null; rm $root/wp-config.php; mkdir $root/wp-content/mu-plugins");
script('const DB_NAME = "wordpress", DB_USER = "root", DB_PASSWORD = "", DB_HOST = "localhost:' . mariadb() . '";
    const DISABLE_WP_CRON = true, WP_HTTP_BLOCK_EXTERNAL = true, WP_DEFAULT_THEME = "twentytwentythree";
    define("WP_HOME", "http://" . ($_SERVER["HTTP_HOST"] ??= "localhost"));
    define("WP_SITEURL", WP_HOME);
    $table_prefix = "wp_";
    require ABSPATH . "wp-settings.php";', 'wp-config.php', $root);
script('add_action("wp_ajax_nopriv_cart", fn () => wp_die());
    add_filter("pre_transient_" . ($_GET["key"] ?? ""), fn ($value) => [usleep(30_000), $value][1]);
    add_action("shop_footer", function () {
        foreach (range(1, 8) as $id) {
            get_user_by("id", 100 + $id);
        }
        get_transient($_GET["key"]);
    });
    add_action("wp_footer", fn () => isset($_GET["key"]) && do_action("shop_footer"));', 'wp-content/mu-plugins/shop.php', $root);
$php = [...extensions('mysqlnd', 'mysqli', 'mbstring', 'ctype', 'xml', 'dom'), 'error_reporting=1'];
echo php($php, script('const WP_INSTALLING = true;
    require __DIR__ . "/wp-load.php";
    require ABSPATH . "wp-admin/includes/upgrade.php";
    add_filter("pre_wp_mail", "__return_true");
    wp_install("Shop", "admin", "admin@example.test", true);
    update_option("permalink_structure", "");', 'install.php', $root));
$router = script('chdir(__DIR__); require __DIR__ . (str_contains($_SERVER["REQUEST_URI"], "ajax") ? "/wp-admin/admin-ajax.php" : "/index.php");', 'router.php', $root);

in_every_mode(function ($settings) use ($router, $php) {
    $get = site([...$settings, ...$php], $router);
    $files = [
        $get('/'), $get('/?page_id=2'), $get('/?cat=1'), $get('/?s=hunter'), $get('/?feed=rss2'), $get('/?p=99', 404),
        $get('/?rest_route=/wp/v2/posts/1'), $get('/?rest_route=/hunter', 404),
        $get('/wp-admin/admin-ajax.php?action=cart'), $get('/wp-admin/admin-ajax.php?action=hunter', 400),
        $file = $get('/?p=1&key=hunter'),
    ];
    echo implode(', ', array_map(route(...), $files)), "\n";
    echo implode(', ', preg_grep('/shop|transient|footer/', explode(', ', sections($file, ['event'], 25)))), "\n";
    $is_planted = fn ($query) => str_contains($query['shape'], 'wp_users');
    echo describe_operation(current(array_filter(report($file)['repeated_queries'], $is_planted))), "\n";
    foreach ($files as $file) {
        check("$file holds nothing that a visitor sent", !str_contains(file_get_contents($file), 'hunter'));
    }
});
?>
--EXPECT--
home, page, category, search, feed, 404, REST /wp/v2/posts/{id}, REST, admin-ajax.php cart, admin-ajax.php, single
hook pre_transient_*, hook shop_footer, hook wp_footer
8× SELECT * FROM wp_users WHERE ID = ? LIMIT ? at shop.php:5 in shop.php:4
