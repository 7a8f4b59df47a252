--TEST--
Straight-line code is charged to itself or its caller, never to the next function
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip valgrind changes where the time goes');
}
?>
--INI--
xhprof.sampling_interval=500
--FILE--
<?php

require 'profile.php';

function straight(string $text): string
{
    return $text . $text . $text . $text;
}
function innocent(int $x): int
{
    return $x + 1;
}
function rows()
{
    while (true) {
        yield 1;
    }
}
function work(string $text)
{
    foreach (rows() as $i => $_) {
        straight($text);
        innocent($i);
        straight($text);
        $GLOBALS['x'] = abs($i);
        straight($text);
        if ($i === 1500) {
            return;
        }
    }
}
$text = str_repeat('x', 300_000);
xhprof_sample_enable();
work($text);
$samples = xhprof_sample_disable();
var_dump(count($samples) > 20, count(preg_grep('/innocent|abs|rows/', $samples)) <= count($samples) / 10);
?>
--EXPECT--
bool(true)
bool(true)
