--TEST--
A save by root does not lock the folder's owner out
--EXTENSIONS--
posix
--SKIPIF--
<?php

if (posix_geteuid() !== 0) {
    exit('skip needs root');
}
?>
--FILE--
<?php

require 'processes.php';

$code = script('if ($argv[1]) { posix_setgid(33); posix_setuid(33); }');
$save = fn ($folder, $as_owner) => print php(
    [xhprof(), ...load('posix'), "xhprof.output_dir=$folder", 'xhprof.auto_start=hierarchical'],
    $code,
    (string) $as_owner,
);
foreach ([false, true] as $ledger_is_roots) {
    $folder = scratch();
    chmod($folder, 0755);
    chown($folder, 33);
    $save($folder, 0);
    if ($ledger_is_roots) {
        chown("$folder/auto/.ledger", 0);
    }
    $save($folder, 1);
    echo count(saved("$folder/auto")), "\n";
}
?>
--EXPECT--
2
2
