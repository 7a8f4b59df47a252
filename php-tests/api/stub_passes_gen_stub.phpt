--TEST--
PHP's gen_stub.php accepts the stub and reads its @refcount tags
--SKIPIF--
<?php

if (PHP_MAJOR_VERSION . PHP_MINOR_VERSION !== '82') {
    exit('skip the parser that Debian ships suits only the script of PHP 8.2');
}
?>
--FILE--
<?php

require 'processes.php';

$folder = scratch();
mkdir("$folder/build/PHP-Parser-4.15.1/lib", recursive: true);
mkdir("$folder/Zend/Optimizer", recursive: true);
symlink('/usr/share/php/PhpParser', "$folder/build/PHP-Parser-4.15.1/lib/PhpParser");
copy(getenv('PHP_BUILD_TOOLS') . '/gen_stub.php', "$folder/build/gen_stub.php");
copy(__DIR__ . '/../../stubs/xhprof.stub.php', $stub = "$folder/xhprof.stub.php");
echo php(load('tokenizer'), "$folder/build/gen_stub.php", '--generate-optimizer-info', $stub);
echo implode(array_map('ltrim', preg_grep('/xhprof/', file("$folder/Zend/Optimizer/zend_func_infos.h"))));
?>
--EXPECTF--
Saved %s/xhprof_arginfo.h
Saved %s/zend_func_infos.h
F1("xhprof_disable", MAY_BE_ARRAY|MAY_BE_ARRAY_KEY_STRING|MAY_BE_ARRAY_OF_ARRAY|MAY_BE_NULL),
F1("xhprof_sample_disable", MAY_BE_ARRAY|MAY_BE_ARRAY_KEY_STRING|MAY_BE_ARRAY_OF_STRING|MAY_BE_NULL),
