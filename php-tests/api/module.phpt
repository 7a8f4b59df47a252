--TEST--
The module has the name, version and constants that tools look for
--FILE--
<?php

require 'processes.php';

var_dump(version_compare(phpversion('xhprof'), '2.3.10', '>'));
var_dump(XHPROF_FLAGS_NO_BUILTINS, XHPROF_FLAGS_CPU, XHPROF_FLAGS_MEMORY);
echo implode(',', preg_grep('/xhprof/i', explode("\n", php([xhprof()], '-m')))), "\n";
echo php([xhprof(), 'xhprof.output_dir=/srv/profiles'], '--ri', 'xhprof');
?>
--EXPECTF--
bool(true)
int(1)
int(2)
int(4)
xhprof

xhprof

Version => 3.0.0
Hooks => %s
Hooks chosen because => %s
Clock => %s
Output folder => /srv/profiles

Directive => Local Value => Master Value%A
xhprof.collect_additional_info => 0 => 0%A
xhprof.sampling_interval => 100000 => 100000%A
