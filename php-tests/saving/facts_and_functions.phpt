--TEST--
A saved profile has its run's facts, and each function's file and line
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$program = script("function work() {\n}\n\$a = fn () => work();\n\$b = fn () => work();\n" . '
    xhprof_label("ignored", "nothing runs yet");
    umask(0777);
    xhprof_enable(XHPROF_FLAGS_CPU);
    xhprof_label("job", "first");
    xhprof_label("job", "caf\xe9");
    $a();
    $b();
    echo xhprof_save();
    echo json_encode([xhprof_save(), xhprof_disable()]);
');
[$path, $afterwards] = explode('[', php([xhprof(), "xhprof.output_dir=$folder"], $program, '--password=hunter'));
printf("%s %o [%s\n", str_replace($folder, '', $path), fileperms($path) & 0777, $afterwards);
[$saved] = saved($folder);
['run' => $run, 'functions' => $functions] = $saved;
echo json_encode([$saved['mode'], $saved['metrics'], $run['labels'], $run['reason'], $run['url']]), "\n";
var_dump($run['script'] === $program, $run['host'] === gethostname(), $run['php_version'] === PHP_VERSION);
var_dump(abs($run['started_us'] / 1e6 - time()) < 300, str_contains(file_get_contents($path), 'hunter'));
echo implode(' ', array_filter($functions['line'])), ' ', implode(array_map('basename', $saved['files']));
?>
--EXPECTF--
/%dT%d.%dZ-%x.xhprof.json 640 [null,null]
["hierarchical",["calls","wall","cpu"],[["job",[99,97,102,233]]],"manual",null]
bool(true)
bool(true)
bool(true)
bool(true)
bool(false)
3 1 4 script.php
