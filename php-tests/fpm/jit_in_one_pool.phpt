--TEST--
JIT in one pool: with the observer another pool samples the shared code safely, and the proxies say why it is off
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

$page = script('
    require "hot_loops.php";
    echo json_encode([opcache_get_status()["jit"]["on"], hot_loops()]);
');
$pools = ['fast' => ['opcache.jit' => 'function'], 'sampled' => ['xhprof.auto_start' => 'sampled']];
$fpm = new Fpm([...jit('off'), 'xhprof.hooks=observer', 'xhprof.sampling_interval=200'], $pools);
[$fast, $sampled] = array_map(fn ($pool) => json_decode($fpm->body($page, '/', $pool)), array_keys($pools));
var_dump($fast[0], $sampled[0], $fast[1] === $sampled[1], is_file("$fpm->folder/php.log"));

$fpm = new Fpm([...jit('off'), 'xhprof.hooks=proxy'], $pools);
array_map(fn ($pool) => $fpm->body($page, '/', $pool), ['fast', 'fast', 'sampled']);
echo file_get_contents("$fpm->folder/php.log");
$options = array_slice(php_command([xhprof(), ...jit('off'), 'xhprof.hooks=proxy'], []), 1);
echo strstr(command('doctor', '--php', Fpm::binary(), '--', ...$options), 'warn  JIT');
?>
--EXPECTF--
bool(true)
bool(false)
bool(true)
bool(false)
[%s] xhprof: the opcache.jit of this pool or folder is ignored, %s set xhprof.hooks=observer in php.ini.
warn  JIT %s the opcache.jit of a pool or folder is ignored
%wFix: %s xhprof.hooks=observer in php.ini%A
