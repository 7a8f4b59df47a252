--TEST--
A worker that Swoole forks gets an automatic profile of its own
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

$folder = scratch();
beside_swoole('
    function in_child() { leaf(); }
    $class = SWOOLE . "\Process";
    (new $class("in_child"))->start();
    $class::wait();
', ["xhprof.output_dir=$folder", 'xhprof.auto_start=hierarchical']);
$children = array_filter(array_map('names', saved("$folder/auto")), fn ($names) => str_contains($names, 'in_child'));
var_dump(count(saved("$folder/auto")) / count($children), preg_grep('/define/', $children));
?>
--EXPECTF--
%Astatus 0
int(2)
array(0) {
}
