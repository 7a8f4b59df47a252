--TEST--
Memory figures are the program's alone
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip needs the memory manager of PHP');
}
?>
--FILE--
<?php

require 'profile.php';

function keep(int $size)
{
    $GLOBALS['kept'] = str_repeat('x', $size);
}
function release()
{
    $GLOBALS['kept'] = null;
}
function borrow(int $size)
{
    return strlen(str_repeat('x', $size));
}
$kept = null;
leaf();
xhprof_enable(XHPROF_FLAGS_MEMORY);
keep(40_000_000);
release();
borrow(90_000_000);
for ($i = 0; $i < 2000; $i++) {
    leaf();
}
$profile = xhprof_disable();
foreach (['keep', 'release', 'borrow', 'leaf'] as $name) {
    ['mu' => $used, 'pmu' => $peak] = $profile["main()==>$name"];
    printf("%s: %d MB, peak %d MB\n", $name, round($used / 1e6, -1), round($peak / 1e6, -1));
}
var_dump($profile['main()==>leaf']['mu']);
?>
--EXPECT--
keep: 40 MB, peak 40 MB
release: -40 MB, peak 0 MB
borrow: 0 MB, peak 50 MB
leaf: 0 MB, peak 0 MB
int(0)
