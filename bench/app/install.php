<?php

// Installs a small blog: 60 posts in 4 categories, with tags and comments.

declare(strict_types=1);

$_SERVER['HTTP_HOST'] = '127.0.0.1';
require '/usr/share/wordpress/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

add_filter('pre_wp_mail', '__return_true');
add_filter('pre_http_request', fn (): WP_Error => new WP_Error('offline'));
wp_install('Benchmark', 'admin', 'admin@example.test', true, '', wp_generate_password());
switch_theme('twentytwentythree');

mt_srand(1);
$words = explode(' ', 'river stone garden window light market winter letter bridge morning paper field');
$sentence = fn (int $length): string => ucfirst(
    implode(' ', array_map(fn (): string => $words[array_rand($words)], range(1, $length)))
);
$paragraph = fn (): string => "<!-- wp:paragraph --><p>{$sentence(60)}.</p><!-- /wp:paragraph -->";
$categories = array_map('wp_create_category', ['News', 'Travel', 'Food', 'Work']);

for ($number = 1; $number <= 60; $number++) {
    $post = wp_insert_post([
        'post_title' => $sentence(4),
        'post_name' => $number === 60 ? 'first-light' : "post-$number",
        'post_content' => implode("\n", array_map($paragraph, range(1, 6))),
        'post_status' => 'publish',
        'post_author' => 1,
        'post_category' => [$categories[$number % 4]],
        'tags_input' => [$words[$number % 12], $words[$number % 5]],
    ]);
    for ($comments = 0; $comments < 5; $comments++) {
        wp_insert_comment(['comment_post_ID' => $post, 'comment_content' => $sentence(20)]);
    }
}

$wp_rewrite->set_permalink_structure('/%postname%/');
// The next request works the rules out, with every taxonomy registered.
delete_option('rewrite_rules');
