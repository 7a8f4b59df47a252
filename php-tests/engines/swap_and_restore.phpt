--TEST--
Enable swaps the engine's pointers; disable and the end of a request restore them
--EXTENSIONS--
ffi
--SKIPIF--
<?php

if (PHP_ZTS) {
    exit('skip threads share the pointers, so they are never swapped');
}
?>
--FILE--
<?php

require 'processes.php';

$server = web_server([xhprof(), ...load('ffi'), 'ffi.enable=1'], script('
    function pointers() {
        $names = ["zend_execute_ex", "zend_execute_internal", "zend_compile_file", "zend_compile_string"];
        $engine = FFI::cdef("extern uintptr_t " . implode(", ", $names) . ";");
        return array_map(fn ($name) => $engine->$name, array_combine($names, $names));
    }
    $before = pointers();
    xhprof_enable();
    $during = pointers();
    xhprof_disable();
    echo json_encode([$before, $during, pointers()]);
    xhprof_enable();
    isset($_GET["fatal"]) && @eval("class Twice {} class Twice {}");
'));
[$before, $during, $after] = json_decode(file_get_contents($server), true);
echo implode(' ', array_keys(array_diff_assoc($before, $during))), "\n";
var_dump($after === $before);
@file_get_contents("$server/?fatal");
var_dump(json_decode(file_get_contents($server), true)[0] === $before);
?>
--EXPECT--
zend_execute_ex zend_execute_internal zend_compile_file zend_compile_string
bool(true)
bool(true)
