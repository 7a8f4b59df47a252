--TEST--
A program has the same usage, limit and results with the heap recorded
--SKIPIF--
<?php

require 'reports.php';

skip_without_heap();
?>
--FILE--
<?php

require 'reports.php';

$program = script('$start = memory_get_usage();
function grow(int $count) { for ($all = [], $text = ""; $count--; $all[] = [$count]) $text .= "part $count"; return [$all, $text]; }
function numbers() { yield from grow(300); }
$kept = grow(20000);
$fiber = new Fiber(function () { $own = grow(1000); Fiber::suspend(); });
$fiber->start();
foreach (numbers() as $part);
if (extension_loaded("ffi")) {
    $block = FFI::cdef()->new("char[100000]", false);
    FFI::free(FFI::addr($block[0]));
}
$kept = null;
echo gc_mem_caches() > 0 ? "freed\n" : "none\n";
if (function_exists("pcntl_fork") && (pcntl_fork() === 0 ? exit(count(grow(9)) - 2) : pcntl_wait($status))) $status && print "the child died";
echo memory_get_usage() - $start, "\n";
register_shutdown_function(function () { echo $GLOBALS["count"], "\n"; });
// Only PHP\'s collection of free pages makes room for the larger blocks.
for ($small = null, $count = 0; $count < 30000; $count++) $small[] = str_repeat("x", 200 + $count % 2);
for ($small = $large = null, $count = 0;; $count++) $large[] = str_repeat("x", 9000 + $count % 2);');
in_every_mode(function ($settings) use ($program) {
    $settings = [...$settings, ...load('ffi'), 'memory_limit=16M', 'xhprof.output_dir=' . scratch(), 'log_errors=0'];
    // A debug build names the place in C that asked.
    $run = fn (array $more) => preg_replace('/exhausted at \S+/', 'exhausted', php([...$settings, ...$more], $program));
    $output = $run(['xhprof.auto_flags=heap']);
    echo $output === $run([]) ? strtok($output, "\n") . "\n" : $output . $run([]);
    check('it dies at the limit', str_contains($output, 'Allowed memory size'));
});
?>
--EXPECT--
freed
