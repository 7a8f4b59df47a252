--TEST--
MediaWiki has its actions, special pages and API modules as routes, and never a title
--EXTENSIONS--
pdo
pdo_sqlite
intl
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$folder = scratch();
$php = [...extensions('pdo', 'pdo_sqlite', 'mbstring', 'ctype', 'xml', 'dom', 'iconv', 'intl', 'fileinfo'), 'error_reporting=1'];
putenv("MW_CONFIG_FILE=$folder/LocalSettings.php");
$options = ['--dbtype=sqlite', "--dbpath=$folder", "--confpath=$folder", '--scriptpath=', '--pass=a-long-password'];
$output = php($php, '/usr/share/mediawiki/maintenance/install.php', ...[...$options, 'Wiki', 'Admin']);
check("it is installed: $output", is_file("$folder/LocalSettings.php"));
file_put_contents("$folder/LocalSettings.php", "\n\$wgCacheDirectory = '$folder'; \$wgJobRunRate = 0;", FILE_APPEND);
$router = script('chdir("/usr/share/mediawiki"); require "." . strtok($_SERVER["REQUEST_URI"], "?");');

in_every_mode(function ($settings) use ($router, $php) {
    $get = site([...$settings, ...$php], $router);
    $files = [
        $get('/index.php?title=Hunter', 404), $get('/index.php?title=Main_Page&action=history'),
        $get('/index.php?title=Main_Page&action=hunter', 404), $get('/index.php?title=Special:AllPages/Hunter'),
        $get('/index.php?title=Special:Hunter', 404), $get('/api.php?action=query&format=json&titles=Hunter'),
    ];
    echo implode(', ', array_map(route(...), $files)), "\n";
});

$get = site([xhprof(), 'xhprof.auto_start=hierarchical', 'xhprof.collect_additional_info=1', ...$php, ...opcache()], $router);
$get($page = '/index.php?title=Main_Page');
echo findings($get($page)), "\n";
?>
--EXPECT--
index.php view, index.php history, index.php nosuchaction, Special:Allpages, Special:*, api.php query
no findings
