--TEST--
Coroutines that overlap keep their callers, and pay nothing while suspended
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

beside_swoole('
    function render() { leaf(); }
    function job(int $ms) { pause($ms); render(); }
    function nested() { start("job", 20); pause(5); render(); }
    ini_set("swoole.enable_fiber_mock", "0");
    foreach ([0, XHPROF_FLAGS_NO_BUILTINS | XHPROF_FLAGS_CPU] as $flags) {
        xhprof_enable($flags);
        together(function () { start("job", 300); start("job", 10); start("nested"); });
        $profile = xhprof_disable();
        $calls = calls($profile);
        echo json_encode([$calls["job==>render"], $calls["nested==>render"], count(preg_grep("/==>render/", array_keys($calls)))]), "\n";
        check("the scheduler has the wait", $profile["main()==>together"]["wt"] >= 300_000 && $profile["job==>pause"]["wt"] < 150_000);
    }
');
?>
--EXPECT--
[3,1,2]
[3,1,2]
ended
status 0
