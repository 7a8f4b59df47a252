--TEST--
A call that needs a process of one thread works as it does without sampling
--SKIPIF--
<?php

$is_emulated = getenv('USE_ZEND_ALLOC') === '0' || getenv('TRAITS') === 'qemu';
if ($is_emulated || !function_exists('pcntl_unshare') || !@pcntl_unshare(CLONE_NEWUSER)) {
    exit('skip needs user namespaces');
}
?>
--INI--
xhprof.sampling_interval=1000
--FILE--
<?php

require 'profile.php';

xhprof_sample_enable();
var_dump(pcntl_unshare(CLONE_NEWUSER));
spin(10_000_000);
var_dump(in_array('main()==>spin', xhprof_sample_disable(), true));
?>
--EXPECT--
bool(true)
bool(true)
