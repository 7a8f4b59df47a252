--TEST--
Closures, evals, generators and fibers that are freed at once give only stacks that existed
--SKIPIF--
<?php

if (getenv('USE_ZEND_ALLOC') === '0') {
    exit('skip measures memory or CPU time');
}
?>
--INI--
xhprof.sampling_interval=100
--FILE--
<?php

require 'profile.php';

function inner()
{
    yield spin(20);
}
function outer()
{
    yield from inner();
}
function churn(int $i)
{
    (eval('return fn () => spin(20);'))();
    $secret = str_repeat('hunter', $i % 40);
    foreach (outer() as $_) {
        (new Fiber('spin'))->start(20);
    }
}
xhprof_sample_enable();
for ($i = 0, $end = hrtime(true) + 5e8; hrtime(true) < $end; $i++) {
    churn($i);
}
$samples = xhprof_sample_disable();
$callees = 'eval::.*|\{closure.*\}(==>spin)?|str_repeat|(outer(==>inner(==>spin)?)?|inner)|Fiber::__construct|Fiber::start(==>spin)?';
$odd = preg_grep("/^main\(\)(==>(hrtime|xhprof_sample_enable|churn(==>($callees))?))?$/", $samples, PREG_GREP_INVERT);
var_dump(preg_grep('/hunter/', $samples), count($odd) <= count($samples) / 50);
?>
--EXPECT--
array(0) {
}
bool(true)
