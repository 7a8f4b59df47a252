--TEST--
Thousands of deep stacks lose their outer frames, so that the array stays small
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory or CPU time');
}
?>
--INI--
xhprof.sampling_interval=500
--FILE--
<?php

require 'profile.php';

function parse_an_expression_in_parentheses(int $depth)
{
    $depth % 16 === 0 && usleep(500);
    $depth < 12_000 && parse_an_expression_in_parentheses($depth + 1);
}
xhprof_sample_enable();
parse_an_expression_in_parentheses(0);
$before = memory_get_usage();
$samples = xhprof_sample_disable();
$megabytes = (memory_get_usage() - $before) >> 20;
check("the array takes $megabytes MB", $megabytes < 40);
var_dump(str_starts_with(reset($samples), 'main()==>parse'), count(preg_grep('/^main\(\)==>\(truncated\)==>parse/', $samples)) > 0);
?>
--EXPECT--
bool(true)
bool(true)
