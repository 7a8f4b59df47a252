--TEST--
The default folder is private, and open_basedir is obeyed
--FILE--
<?php

require 'processes.php';

[$temp, $allowed] = [scratch(), scratch()];
putenv("TMPDIR=$temp");
$path = php([xhprof()], '-r', 'xhprof_enable(); echo xhprof_save();');
printf("%s %o\n", str_replace($temp, '', dirname($path)), fileperms(dirname($path)) & 0777);
echo php([xhprof(), "open_basedir=$allowed"], '-r', "
    var_dump(@ini_set('xhprof.output_dir', '$temp'));
    xhprof_enable();
    xhprof_save('$temp/outside.json');
    chdir('$allowed');
    echo xhprof_save('inside.json');
"), ' ', json_encode([is_file("$allowed/inside.json"), is_file("$temp/outside.json")]);
?>
--EXPECTF--
/xhprof-%d 700
bool(false)

Warning: xhprof_save(): cannot write %s/outside.json: open_basedir forbids it in %s
inside.json [true,false]
