--TEST--
Callees of an ignored function hang on the nearest kept caller
--FILE--
<?php

namespace App;

require 'profile.php';

function first(string $text)
{
    strrev($text);
    call_user_func('leaf');
}
function relay(int $n)
{
    again($n);
}
function again(int $n)
{
    if ($n > 0) {
        relay($n - 1);
    }
}
xhprof_enable(0, ['ignored_functions' => ['strrev', 'call_user_func', 'App\relay', 'main()']]);
first('x');
again(2);
show(xhprof_disable());
?>
--EXPECT--
App\again==>App\again@1 1
App\again@1==>App\again@2 1
App\first==>leaf 1
main()==>App\again 1
main()==>App\first 1
