<?php

// The worst case for a tracing profiler: tiny functions, methods, closures and builtins.

final class Counter
{
    private int $total = 0;

    public function add(int $amount): int
    {
        return $this->total += $amount;
    }
}

function leaf(int $x): int
{
    return $x + 1;
}

function middle(Counter $counter, int $x): int
{
    return $counter->add(leaf($x));
}

return function (): void {
    $counter = new Counter();
    $twice = fn (int $x): int => $x * 2;
    for ($i = 0; $i < 60_000; $i++) {
        middle($counter, $i);
        $twice($i);
        strrev('abc');
    }
};
