--TEST--
A signed token profiles one request, and a bad one changes nothing
--SKIPIF--
<?php

require 'Fpm.php';
if (!Fpm::binary()) {
    exit('skip needs PHP-FPM');
}
?>
--FILE--
<?php

require 'Fpm.php';

[$key, $other_key] = [scratch() . '/key', scratch() . '/key'];
preg_match('/trigger_key\W+(\w+)/', command('token', '--key', $key, '--new-key'), $public);
command('token', '--key', $other_key, '--new-key');
$token = fn (string ...$options) => trim(shell_exec(implode(' ', array_map('escapeshellarg', [getenv('XHPROF_COMMAND'), 'token', ...$options])) . ' 2>/dev/null'));
[$good, $expiring] = [$token('--key', $key, '--cpu'), $token('--key', $key, '--expires', '1s')];
$fpm = new Fpm(pools: ['www' => ['xhprof.trigger_key' => $public[1]], 'off' => []]);
$page = script('echo "page";');
$plain = $fpm->get($page);
sleep(2);
foreach (['', 'nonsense', "{$good}0", strrev($good), $expiring, $token('--key', $other_key), str_repeat('.', 9000)] as $bad) {
    check("token '$bad' changes nothing", $fpm->get($page, '/', ['HTTP_X_XHPROF_TOKEN' => $bad]) === $plain);
}
check('it is off by default', $fpm->get($page, '/', ['HTTP_X_XHPROF_TOKEN' => $good], 'off') === $plain);
$ids = [];
foreach ([['HTTP_X_XHPROF_TOKEN' => $good], ['HTTP_COOKIE' => "a=b; xhprof_token=$good; c=d"]] as $carrier) {
    preg_match('/X-Xhprof-Run: (\w+)/', $fpm->get($page, '/', $carrier), $header);
    $ids[] = $header[1];
}
$fpm->get($page);
$saved = saved("$fpm->folder/auto");
var_dump(array_column(array_column($saved, 'run'), 'id') === $ids, str_contains(json_encode($saved), $good));
echo $saved[0]['run']['reason'], ' ', implode(',', $saved[0]['metrics']);
?>
--EXPECT--
bool(true)
bool(false)
triggered calls,wall,cpu
