--TEST--
No sleep or select is cut short
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'profile.php';

$pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
[$read, $none] = [[$pair[0]], null];
xhprof_sample_enable();
$start = hrtime(true);
var_dump(time_nanosleep(0, 50_000_000), stream_select($read, $none, $none, 0, 50_000), hrtime(true) - $start >= 1e8);
var_dump(count(xhprof_sample_disable()) >= 1000);
?>
--EXPECT--
bool(true)
int(0)
bool(true)
bool(true)
