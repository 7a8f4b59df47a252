--TEST--
Files, locks, processes and sessions are waits, and streams in memory are not
--EXTENSIONS--
session
--FILE--
<?php

require 'reports.php';

$program = script('$path = __DIR__ . "/locked";
    $holder = popen("flock $path sh -c \'echo held; sleep 0.3\'", "r");
    fgets($holder);
    flock(fopen($path, "r"), LOCK_EX);
    fwrite($memory = fopen("php://memory", "w+"), "text");
    file_get_contents("data:,text");
    for ($file = fopen(__FILE__, "r"), $lines = 0; $lines < 5; $lines++) { fgets($file); }
    session_set_save_handler(new class extends SessionHandler {
        public function read($id): string { usleep(400_000); return ""; }
    });
    session_start(["save_path" => __DIR__, "use_cookies" => 0, "cache_limiter" => ""]);
');
in_every_mode(function ($settings) use ($program) {
    $file = record($settings, $program);
    $times = show_io($file, 'wait', except: '/close/');
    check('the lock was waited for', $times['flock'] >= 10);
    check('a call inside another counts once', $times['usleep'] >= 400 && $times['session_start'] < $times['usleep']);
    check('the kind has them all', abs(split($file)['wait'] - array_sum(array_column(array_column(report($file, '--io')['io'], 'cost'), 'wall_ns')) / 1e6) < 0.1);
});
?>
--EXPECT--
1× fgets at script.php:3
1× fgets at script.php:7
1× flock at script.php:4
1× fopen at script.php:4
1× fopen at script.php:7
1× popen at script.php:2
1× session_start at script.php:11
1× usleep at script.php:9
