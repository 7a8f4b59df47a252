--TEST--
More coroutines wait at once than a process could have guarded stacks for
--SKIPIF--
<?php

require 'swoole.php';
skip_without_swoole();
?>
--FILE--
<?php

require 'swoole.php';

beside_swoole('
    function job() { pause(1); leaf(); }
    xhprof_enable();
    together(function () {
        $maps = count(file("/proc/self/maps"));
        for ($i = 0; $i < 3000; $i++) { start("job"); }
        $own = ini_get("openswoole.use_fiber_context") ? 6000 : 0;
        check("few mappings were added", count(file("/proc/self/maps")) - $maps - $own < 500);
    });
    echo xhprof_disable()["job==>leaf"]["ct"], "\n";
');
?>
--EXPECT--
3000
ended
status 0
