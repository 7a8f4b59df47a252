--TEST--
Many workers keep auto/ under its cap, and remove nothing else
--SKIPIF--
<?php

require 'Fpm.php';
if (!Fpm::binary()) {
    exit('skip needs PHP-FPM');
}
?>
--FILE--
<?php

require 'Fpm.php';

$fpm = new Fpm(['xhprof.auto_start=hierarchical', 'xhprof.auto_max_size=200K'], workers: 4);
$page = script('echo "page";');
mkdir("$fpm->folder/auto");
touch("$fpm->folder/auto/notes.txt");
for ($i = 0; $i < 1500; $i++) {
    $fpm->get($page, '/early');
}
$fpm->get($page, '/last');
$urls = fn () => array_column(array_column(array_filter(saved("$fpm->folder/auto")), 'run'), 'url');
wait_for('the last profile', fn () => in_array('/last', $urls(), true));
$size = array_sum(@array_map('filesize', glob("$fpm->folder/auto/*.json")));
check("auto/ holds $size bytes", $size > 5_000 && $size <= 200 * 1024);
var_dump(is_file("$fpm->folder/auto/notes.txt"));
?>
--EXPECT--
bool(true)
