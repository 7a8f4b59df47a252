--TEST--
Arguments are coerced and named as usual, and wrong ones start nothing
--FILE--
<?php

require 'profile.php';

function metrics()
{
    echo implode(' ', array_keys(xhprof_disable()['main()'])), "\n";
}
var_dump(xhprof_disable(), xhprof_sample_disable());
xhprof_enable(0, null);
xhprof_enable(XHPROF_FLAGS_CPU);
xhprof_sample_enable();
metrics();
xhprof_enable('6', ['unknown' => 1, 'ignored_functions' => null]);
metrics();
$name = 'leaf';
foreach (['leaf', ['key' => &$name]] as $ignored) {
    xhprof_enable(options: ['ignored_functions' => $ignored]);
    leaf();
    show(xhprof_disable());
}
attempt(fn () => xhprof_enable('cpu'));
attempt(fn () => xhprof_enable(16));
attempt(fn () => xhprof_enable(-1));
attempt(fn () => xhprof_enable(0, 'leaf'));
attempt(fn () => xhprof_enable(0, ['ignored_functions' => 1]));
attempt(fn () => xhprof_enable(0, ['ignored_functions' => [[]]]));
attempt(fn () => xhprof_enable(0, [], 3));
attempt(fn () => xhprof_sample_enable(16));
attempt(fn () => xhprof_save(''));
attempt(fn () => xhprof_save("a\0b"));
attempt(fn () => xhprof_label('', 'value'));
var_dump(xhprof_disable());
?>
--EXPECT--
NULL
NULL
ct wt
ct wt cpu mu pmu
TypeError: xhprof_enable(): Argument #1 ($flags) must be of type int, string given
ValueError: xhprof_enable(): Argument #1 ($flags) must be a combination of the XHPROF_FLAGS_* constants
ValueError: xhprof_enable(): Argument #1 ($flags) must be a combination of the XHPROF_FLAGS_* constants
TypeError: xhprof_enable(): Argument #2 ($options) must be of type ?array, string given
TypeError: xhprof_enable(): Argument #2 ($options) key "ignored_functions" must hold a string or an array of strings
TypeError: xhprof_enable(): Argument #2 ($options) key "ignored_functions" must hold a string or an array of strings
ArgumentCountError: xhprof_enable() expects at most 2 arguments, 3 given
ValueError: xhprof_sample_enable(): Argument #1 ($flags) must be a combination of the XHPROF_FLAGS_* constants
ValueError: xhprof_save(): Argument #1 ($path) cannot be empty
ValueError: xhprof_save(): Argument #1 ($path) must not contain any null bytes
ValueError: xhprof_label(): Argument #1 ($name) must be from 1 to 256 bytes long
NULL
