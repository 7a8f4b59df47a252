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
    let script =
        path.rsplit(|&byte| byte == b'/').next().and_then(|name| name.strip_suffix(b".php"));
    let is_framework_folder = |at: usize| {
        // Symfony keeps its generated container and proxies in the project's `var/cache`.
        FOLDERS.iter().any(|folder| path[at..].starts_with_str(folder))
            || at > 0 && path[at..].starts_with(b"/var/cache/")
    };
    !(ROOTS.iter().any(|root| path.starts_with_str(root))
        || (0..path.len()).any(|at| path[at] == b'/' && is_framework_folder(at))
        || WORDPRESS_SCRIPTS.split_ascii_whitespace().any(|name| script == Some(name.as_bytes())))
}
