--TEST--
Without PHP's own allocator the profile says why it has no heap
--FILE--
<?php

require 'reports.php';

putenv('USE_ZEND_ALLOC=0');
$file = record([xhprof(), 'xhprof.auto_start=sampled', 'xhprof.auto_flags=heap'], script('echo "ran\n";'));
echo strstr(strstr(command('report', $file), 'The heap'), "\n", true), "\n";
echo verdict($file, 'live <= 1GB');
?>
--EXPECTF--
ran
The heap was not recorded: %s.
live <= 1GB: unanswerable
