<?php

// Loops that PHP's JIT is known to miscompute when they are interrupted.

function masked_sum(int $n): int
{
    for ($sum = $i = 0; $i < $n; $i++) {
        $sum = ($sum + $i) & 0xffffff;
    }
    return $sum;
}

function halves(int $n): float
{
    for ($x = 0.0, $i = 0; $i < $n; $i++) {
        $x += $i * 0.5;
    }
    return $x;
}

function scramble(int $x): int
{
    return $x * 3 % 1001;
}

function with_calls(int $n): int
{
    for ($sum = $i = 0; $i < $n / 3; $i++) {
        $sum += scramble($i) + abs($sum % 5);
    }
    return $sum;
}

function hot_loops(): array
{
    $n = getenv('USE_ZEND_ALLOC') === '0' ? 100_000 : 10_000_000;
    return [masked_sum($n), halves($n), with_calls($n)];
}
