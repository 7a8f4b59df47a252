--TEST--
Each thread has its own profile
--SKIPIF--
<?php

if (!PHP_ZTS) {
    exit('skip needs ZTS');
}
?>
--FILE--
<?php

require 'processes.php';

$folder = scratch();
$includes = shell_exec(escapeshellarg(getenv('PHP_CONFIG')) . ' --includes');
echo run(['cc', '-shared', '-fPIC', '-D_GNU_SOURCE', '-Werror', ...explode(' ', trim($includes)), __DIR__ . '/../support/threads.c', '-o', "$folder/threads.so"]);
$job = script('
    require "profile.php";
    $name = "job" . zend_thread_id();
    eval("function $name(\$n) { for (; \$n > 0; \$n--) { leaf(); } usleep(2000); }");
    for ($round = 1, $right = 0; $round <= 60; $round++) {
        xhprof_enable();
        $name($round * 50);
        $right += calls(xhprof_disable()) === ["$name==>leaf" => $round * 50, "$name==>usleep" => 1, "main()==>$name" => 1];
        xhprof_sample_enable();
        $name(1);
        $samples = xhprof_sample_disable();
        $right += count($samples) >= 3 && !preg_grep("/job(?!" . zend_thread_id() . ")/", $samples);
    }
    file_put_contents(__DIR__ . "/right", "$right\n", FILE_APPEND);
', 'job.php', $folder);
foreach (['auto', 'proxy'] as $hooks) {
    $settings = [xhprof(), "extension=$folder/threads.so", "xhprof.hooks=$hooks", 'xhprof.sampling_interval=500', 'register_argc_argv=0'];
    echo php($settings, '-r', "run_in_threads('require \"$job\";', 4);");
}
echo implode(' ', file("$folder/right", FILE_IGNORE_NEW_LINES));
?>
--EXPECT--
120 120 120 120 120 120 120 120
