--TEST--
Loaded before or after other extensions that hook the engine, each keeps working
--SKIPIF--
<?php

if (!is_file(PHP_EXTENSION_DIR . '/xdebug.so')) {
    exit('skip needs the PHP of Debian');
}
?>
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$library = script('function work() { usleep(20_000); leaf(); }', 'library.php', $folder);
$neighbours = [
'xdebug' => [['zend_extension=xdebug', 'xdebug.mode=develop,coverage'], 'xdebug_start_code_coverage()', 'count(xdebug_get_code_coverage()[$library])'],
'pcov' => [['extension=pcov', "pcov.directory=$folder"], 'pcov\start()', 'max(pcov\collect()[$library])'],
// Excimer can abort if a tick of its own is under way as PHP ends.
'excimer' => [['extension=excimer'], '$p = new ExcimerProfiler(); $p->setPeriod(0.001); $p->start()', '[$p->stop(), usleep(50_000), count($p->getLog())][2]'],
'tideways' => [['extension=tideways_xhprof'], 'tideways_xhprof_enable()', 'tideways_xhprof_disable()["work==>leaf"]["ct"]'],
];
foreach ($neighbours as $name => [$settings, $start, $result]) {
    $program = script("require 'profile.php'; \$library = '$library'; $start; require \$library;"
    . 'xhprof_enable(); work(); echo json_encode(calls(xhprof_disable()));'
    . 'xhprof_sample_enable(); work(); echo count(preg_grep("/usleep/", xhprof_sample_disable())) > 10 ? " sampled" : "";'
    . "echo $result > 0 ? ' and works' : '';", 'program.php', $folder);
    $outputs = [];
    foreach (['auto', 'observer'] as $hooks) {
        $ours = [xhprof(), "xhprof.hooks=$hooks", 'xhprof.sampling_interval=1000'];
        array_push($outputs, php([...$ours, ...$settings], $program), php([...$settings, ...$ours], $program));
    }
    echo "$name: ", implode("\n", array_unique($outputs)), "\n";
}
?>
--EXPECT--
xdebug: {"main()==>work":1,"work==>leaf":1,"work==>usleep":1} sampled and works
pcov: {"main()==>work":1,"work==>leaf":1,"work==>usleep":1} sampled and works
excimer: {"main()==>work":1,"work==>leaf":1,"work==>usleep":1} sampled and works
tideways: {"main()==>work":1,"work==>leaf":1,"work==>usleep":1} sampled and works
