--TEST--
Time in a loop, a builtin or a compile lands on that frame
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip valgrind changes where the time goes');
}
?>
--INI--
xhprof.sampling_interval=500
memory_limit=-1
--FILE--
<?php

require 'processes.php';

function starts_with_a_loop(int $n)
{
    do {
        $n--;
    } while ($n > 0);
}
function compile(string $file)
{
    require $file;
}
function most_sampled(Closure $work)
{
    $counts = [];
    xhprof_sample_enable();
    for ($end = hrtime(true) + 1e8; hrtime(true) < $end;) {
        $work();
    }
    $counts = array_count_values(xhprof_sample_disable());
    echo preg_replace('/^.*\}==>/', '', array_search(max($counts), $counts)), "\n";
}
[$text, $source] = [str_repeat('x', 300_000), 'if ($never) {' . str_repeat('$a = $b + $c;', 3000) . '}'];
$file = script("\$never = false; $source");
most_sampled(fn () => spin(100_000));
most_sampled(fn () => starts_with_a_loop(1_000_000));
most_sampled(fn () => $GLOBALS['hash'] = sha1($text));
most_sampled(fn () => eval("\$never = false; $source"));
ini_set('opcache.enable', '0');
most_sampled(fn () => compile($file));
?>
--EXPECTF--
spin
starts_with_a_loop
sha1
eval::%s : eval()'d code
compile==>load::%s/script.php
