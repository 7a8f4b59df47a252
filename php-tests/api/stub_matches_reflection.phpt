--TEST--
The stub declares exactly what the extension does
--FILE--
<?php

require 'processes.php';

$describe = script('
    isset($argv[1]) && require $argv[1];
    foreach (preg_grep("/^xhprof_/", array_merge(...array_values(get_defined_functions()))) as $name) {
        $function = new ReflectionFunction($name);
        $parameters = array_map(
            fn ($p) => "{$p->getType()} $p->name" . ($p->isOptional() ? " = " . json_encode($p->getDefaultValue()) : ""),
            $function->getParameters(),
        );
        echo "$name(", implode(", ", $parameters), "): {$function->getReturnType()}\n";
    }
    foreach (preg_grep("/^XHPROF_/", array_keys(get_defined_constants())) as $name) {
        echo "$name = ", constant($name), "\n";
    }
');
$extension = php([xhprof()], $describe);
var_dump($extension === php([], $describe, __DIR__ . '/../../stubs/xhprof.stub.php'), substr_count($extension, "\n"));
?>
--EXPECT--
bool(true)
int(11)
