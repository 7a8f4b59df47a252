--TEST--
Code that runs inside a compile is profiled, and can disable and enable
--FILE--
<?php

require 'profile.php';

class Source
{
    public $context;

    public function stream_open(string $path)
    {
        $path === 'code://restart' ? restart() : leaf();
        return true;
    }

    public function __call(string $name, array $arguments)
    {
        return ['stream_read' => '', 'stream_stat' => []][$name] ?? true;
    }
}
function restart()
{
    $GLOBALS['profile'] = xhprof_disable();
    start();
    leaf();
}
function start()
{
    xhprof_enable(XHPROF_FLAGS_NO_BUILTINS, ['ignored_functions' => 'Source::__call']);
}
stream_wrapper_register('code', 'Source');
start();
require 'code://plain';
require 'code://restart';
leaf();
show(xhprof_disable());
show($profile);
?>
--EXPECT--
main()==>leaf 2
Source::stream_open==>leaf 1
Source::stream_open==>restart 1
load::/plain==>Source::stream_open 1
load::/restart==>Source::stream_open 1
