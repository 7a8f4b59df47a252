--TEST--
A run that dies at the memory limit names the holder and the line, and saves no data
--SKIPIF--
<?php

require 'reports.php';

skip_without_heap();
?>
--FILE--
<?php

require 'reports.php';

$program = script('class Importer {
    private array $seen = [];
    function validate(string $id) { $this->seen["hunter$id"] = str_repeat("hunter", 1200) . $id; }
    function parse(int $id) { $junk = range(0, $id % 2 + 500); return "$id"; }
}
for ($importer = new Importer(), $id = 0;; $id++) $importer->validate($importer->parse($id));', 'import.php');
$limit = ['memory_limit=64M', 'display_errors=0', 'log_errors=0'];
in_every_mode(function ($settings) use ($program, $limit) {
    $file = record([...$settings, ...$limit, 'xhprof.auto_flags=heap'], $program);
    preg_match('/Died.*\n.*\n/', command('report', $file), $lines);
    $varying = ['~/\S+/(import.php):\d~' => '$1', '/6\d\.\d MiB /' => 'N MiB', '/of [\d,]+/' => 'of N'];
    // JIT code has no lines.
    $is_jit = report($file)['capture']['jit'];
    $varying['/in (\S+) \((\S+)\)/'] = $is_jit ? 'at $2 in $1' : '$0';
    echo preg_replace(array_keys($varying), $varying, $lines[0]);
    check('no data is saved', !str_contains(file_get_contents($file), 'hunter'));
    [$parse, $validate] = array_map(fn ($name) => report($file, '-f', $name)['functions'][0]['inclusive'], ['parse', 'validate']);
    check('the leak is live', is_near($validate['live_bytes'], 63 << 20));
    check('garbage is not', $parse['allocated_bytes'] > 40 << 20 && $parse['live_bytes'] < 1 << 20);
    check('the line has the bytes', $is_jit || is_near(lines($file, 'live')['import.php:3'], 63 << 20));
    $usage = array_column(report($file, '--holders')['usage'], 1);
    check('memory grows', $usage[0] < 2 << 20 && end($usage) > 60 << 20);
});
$file = record([xhprof(), 'xhprof.auto_start=sampled', ...$limit], $program);
echo strstr(strstr(command('report', $file), 'To see'), "\n", true), "\n";
echo command('report', $file, '--holders');
?>
--EXPECT--
Died at the 64 MiB memory limit, at import.php
  N MiB held by Importer->seen (array of N), allocated at import.php:3 in Importer::validate
To see what held the memory, record with `xhprof run --heap` or XHPROF_FLAGS_HEAP.
error: the profile has no live memory; record with `xhprof run --heap` or XHPROF_FLAGS_HEAP
