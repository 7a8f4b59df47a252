--TEST--
Loaded by dl(), it says why it cannot see calls
--SKIPIF--
<?php

if (PHP_ZTS) {
    exit('skip dl() needs a PHP without ZTS');
}
?>
--FILE--
<?php

require 'processes.php';

$code = 'dl("xhprof.so"); xhprof_enable(); xhprof_sample_enable(); var_dump(is_array(xhprof_disable()));';
echo php(['extension_dir=' . dirname(getenv('XHPROF_EXTENSION'))], '-r', $code);
?>
--EXPECTF--
Warning: xhprof_enable(): cannot see calls: the hooks are "none" because the extension was loaded after start-up%s
bool(true)
