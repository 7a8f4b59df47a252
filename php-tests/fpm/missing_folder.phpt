--TEST--
A folder that cannot be written fails no request and is logged once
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

$fpm = new Fpm(['xhprof.auto_start=sampled', 'xhprof.output_dir=/dev/null/profiles']);
$page = script('echo "page";');
echo implode(array_unique(array_map(fn () => $fpm->body($page), range(1, 50)))), "\n";
echo file_get_contents("$fpm->folder/php.log");
?>
--EXPECTF--
page
[%s] xhprof: an automatic profile was lost: cannot write /dev/null/profiles/auto/%s: Not a directory%s
