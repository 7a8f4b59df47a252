--TEST--
A panic stops the profile with one warning, and the program goes on
--SKIPIF--
<?php

if (!getenv('XHPROF_FAULTY_EXTENSION')) {
    exit('skip needs a build with the fault-injection feature');
}
?>
--FILE--
<?php

require 'processes.php';

echo php(['extension=' . getenv('XHPROF_FAULTY_EXTENSION'), 'xhprof.sampling_interval=1000'], script('
    function xhprof_test_panic() { usleep(30_000); return "went on\n"; }
    set_error_handler(fn () => throw new ErrorException());
    foreach (["xhprof_enable", "xhprof_sample_enable"] as $enable) {
        $enable();
        echo xhprof_test_panic(), xhprof_test_panic();
        var_dump(xhprof_disable());
    }
    xhprof_enable();
    var_dump(array_key_last(xhprof_disable()));
'));
?>
--EXPECTF--
Warning: xhprof stopped profiling after an internal error: injected fault in %s
went on
went on
NULL

Warning: xhprof stopped profiling after an internal error: injected fault in %s
went on
went on
NULL
string(6) "main()"
