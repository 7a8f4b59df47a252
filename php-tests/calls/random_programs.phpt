--TEST--
Random programs get the call counts that they counted themselves
--SKIPIF--
<?php

if (PHP_VERSION_ID < 80200) {
    exit('skip PHP 8.1 itself fails on some of these programs');
}
?>
--FILE--
<?php

require 'profile.php';

require 'random_programs.php';
$folder = sys_get_temp_dir();
$total = 0;
foreach (range(1, getenv('USE_ZEND_ALLOC') === '0' ? 20 : 300) as $seed) {
// A file and not eval(), so that opcache and JIT take part.
    file_put_contents($file = tempnam($folder, "xhprof$seed-"), '<?php ' . RandomProgram::source($seed));
    require $file;
    unlink($file);
    $paths = [];
    $entry = "P$seed\\f0";
    xhprof_enable($seed % 4 * 2);
    for ($fuel = 1; $fuel <= 6; $fuel++) {
        try {
            $entry('main()', $fuel, false);
        } catch (Exception) {
            continue;
        }
    }
    $calls = calls(xhprof_disable());
    check("seed $seed", $calls === RandomProgram::edges($paths));
    $total += array_sum($calls);
}
var_dump($total > 1000);
?>
--EXPECT--
bool(true)
