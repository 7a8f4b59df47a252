--TEST--
Credentials and queries in the URL of included code are not saved
--FILE--
<?php

require 'processes.php';

class Remote
{
    public $context;
    private string $code = '<?php return function () { eval("leaf();"); };';

    public function stream_read()
    {
        [$code, $this->code] = [$this->code, ''];
        return $code;
    }

    public function __call(string $name, array $arguments)
    {
        return $name === 'stream_stat' ? [] : true;
    }
}
stream_wrapper_register('remote', 'Remote');
xhprof_enable();
foreach (['user:hunter@bucket/a.php?token=hunter', 'user:hun?ter@bucket/b.php', '/local/c@d.php'] as $address) {
    (require "remote://$address")();
}
$json = file_get_contents(xhprof_save(scratch()));
var_dump(preg_match('/hun|ter\b/', $json));
echo implode("\n", preg_grep('/^remote/', json_decode($json)->files));
?>
--EXPECT--
int(0)
remote://bucket/a.php
remote://…
remote:///local/c@d.php
