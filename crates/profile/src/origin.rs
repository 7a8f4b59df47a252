//! Tells the application's own code from what it is built on.

use bstr::ByteSlice;

const FOLDERS: [&str; 5] =
    ["/vendor/", "/wp-includes/", "/wp-admin/", "/bootstrap/cache/", "/includes/libs/"];
const ROOTS: [&str; 7] = [
    "/usr/share/php/",
    "/usr/share/pear/",
    "/usr/lib/php/",
    "/usr/local/lib/php/",
    "/usr/bin/",
    "/usr/local/bin/",
    "phar://",
];
const WORDPRESS_SCRIPTS: &str = "wp-activate wp-blog-header wp-comments-post wp-config wp-cron \
    wp-links-opml wp-load wp-login wp-mail wp-settings wp-signup wp-trackback xmlrpc";

pub fn is_application(path: &[u8]) -> bool {
    let script = path.rsplit_str("/").next().and_then(|name| name.strip_suffix(b".php"));
    let is_script = |name: &str| script == Some(name.as_bytes());
    // Symfony keeps its generated container and proxies there.
    let is_generated = path.rfind("/var/cache/").is_some_and(|at| at > 0);
    !(is_generated
        || FOLDERS.iter().any(|folder| path.contains_str(folder))
        || ROOTS.iter().any(|root| path.starts_with_str(root))
        || WORDPRESS_SCRIPTS.split_ascii_whitespace().any(is_script))
}
