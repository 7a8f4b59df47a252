--TEST--
Calls are seen in code from php -r, opcache_compile_file(), preloading and the file cache
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$code = 'function inner($text) { return strrev($text); } function outer($text) { return inner($text); }';
$library = script($code, 'library.php', $folder);
$profile = 'outer("a"); xhprof_enable(); outer("b"); echo implode(" ", array_keys(xhprof_disable())), "\n";';
$main = script("function_exists('outer') || require '$library'; $profile", 'main.php', $folder);
$warmer = script("opcache_compile_file('$library');", 'warmer.php', $folder);
echo php([xhprof()], '-r', "$code $profile");
echo php([xhprof(), ...opcache(), "auto_prepend_file=$warmer"], $main);
$user = trim(shell_exec('id -un'));
echo php([xhprof(), ...opcache(), "opcache.preload=$warmer", "opcache.preload_user=$user"], $main);
// The first run writes a cache without the extension. The second must not use it; the third uses the second's.
$file_cache = [...opcache(), "opcache.file_cache=$folder", 'opcache.file_cache_only=1'];
php($file_cache, $main);
echo php([xhprof(), ...$file_cache], $main), php([xhprof(), ...$file_cache], $main);
?>
--EXPECT--
inner==>strrev outer==>inner main()==>outer main()==>xhprof_disable main()
inner==>strrev outer==>inner main()==>outer main()==>xhprof_disable main()
inner==>strrev outer==>inner main()==>outer main()==>xhprof_disable main()
inner==>strrev outer==>inner main()==>outer main()==>xhprof_disable main()
inner==>strrev outer==>inner main()==>outer main()==>xhprof_disable main()
