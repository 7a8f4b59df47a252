--TEST--
Code that eval() makes and frees is named rightly and not kept alive
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip needs the memory manager of PHP');
}
?>
--FILE--
<?php

require 'profile.php';

function a()
{
    leaf();
}
function b()
{
    leaf();
}
function churn()
{
    $before = memory_get_usage();
    for ($i = 0; $i < 3000; $i++) {
        (eval('namespace X; return function () { \a(); };'))();
        (eval('namespace Y; return function () { \b(); };'))();
    }
    return memory_get_usage() - $before;
}
churn();
$unprofiled = churn();
xhprof_enable();
$profiled = churn();
$calls = calls(xhprof_disable());
$prefixes = PHP_VERSION_ID < 80400 ? ['X\\', 'Y\\'] : ['', ''];
var_dump($calls["$prefixes[0]{closure}==>a"], $calls["$prefixes[1]{closure}==>b"], $profiled - $unprofiled < 70_000);
?>
--EXPECT--
int(3000)
int(3000)
bool(true)
