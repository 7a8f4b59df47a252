<?php

// Writes random programs that count their own call paths, using no calls to do it.

final class RandomProgram
{
    private const FUNCTIONS = 5;
    private const GENERATORS = 3;

    private int $variables = 0;

    /** Defines the program's functions in namespace `P<seed>`. Its entry is `f0`. */
    public static function source(int $seed): string
    {
        mt_srand($seed);
        $program = new self("P$seed");
        $source = "namespace P$seed;\n";
        for ($i = 0; $i < self::FUNCTIONS; $i++) {
            $source .= $program->define("f$i", false);
        }
        for ($i = 0; $i < self::GENERATORS; $i++) {
            $source .= $program->define("g$i", true);
        }
        return $source;
    }

    /** The classic array's call counts for what a program counted. */
    public static function edges(array $paths): array
    {
        $edges = [];
        foreach ($paths as $path => $count) {
            $levels = [];
            $frames = array_map(function ($name) use (&$levels) {
                $level = $levels[$name] = ($levels[$name] ?? -1) + 1;
                return $level ? "$name@$level" : $name;
            }, explode(' ', $path));
            $edge = implode('==>', array_slice($frames, -2));
            $edges[$edge] = ($edges[$edge] ?? 0) + $count;
        }
        ksort($edges, SORT_STRING);
        return $edges;
    }

    private function __construct(private string $namespace)
    {
    }

    private function define(string $name, bool $is_generator): string
    {
        $body = $this->block($is_generator, 2) . ($is_generator ? self::pause('yield') : '');
        return "function $name(string \$caller, int \$fuel, bool \$in_fiber) {"
            . "\$path = \$caller . ' $this->namespace\\\\$name';" . self::count('$path')
            . "if (--\$fuel < 0) { return; } $body }\n";
    }

    private static function count(string $path): string
    {
        return "\$GLOBALS['paths'][$path] = (\$GLOBALS['paths'][$path] ?? 0) + 1;";
    }

    /** A generator is also resumed to take an exception, and to be destroyed. */
    private static function pause(string $expression): string
    {
        return "try { $expression; } finally {" . self::count('$path') . '}';
    }

    private static function builtin(string $name): string
    {
        return self::count("\$path . ' $name'");
    }

    private function block(bool $in_generator, int $nesting): string
    {
        return implode(array_map(fn () => $this->statement($in_generator, $nesting), range(1, mt_rand(1, 3))));
    }

    private function statement(bool $in_generator, int $nesting): string
    {
        $function = 'f' . mt_rand(0, self::FUNCTIONS - 1);
        $generator = 'g' . mt_rand(0, self::GENERATORS - 1);
        $inner = fn () => $this->block($in_generator, $nesting - 1);
        $fiber = '$fiber' . $this->variables++;
        return match (mt_rand(0, $nesting ? 11 : 6)) {
            0, 1 => "$function(\$path, \$fuel, \$in_fiber);",
            2 => self::builtin('array_map')
                . "\\array_map($function(...), [\$path . ' array_map'], [\$fuel], [\$in_fiber]);",
            3 => 'if ($in_fiber) {' . self::builtin('Fiber::suspend') . '\Fiber::suspend(); }',
            4 => 'if ($fuel % 3 === 1) {' . self::builtin('Exception::__construct') . 'throw new \Exception(); }',
            5 => $in_generator ? self::pause('yield') : self::builtin('strrev') . '$GLOBALS["x"] = \strrev($path);',
            6 => $in_generator
                ? self::pause("yield from $generator(\$caller, \$fuel, \$in_fiber)")
                : "$generator(\$path, \$fuel, \$in_fiber);",
            7, 8 => "try { {$inner()} } catch (\\Exception) { {$inner()} }",
            9 => "foreach ($generator(\$path, \$fuel, \$in_fiber) as \$_) { {$this->block(false, 0)} "
                . (mt_rand(0, 2) ? '}' : 'break; }'),
            10, 11 => self::builtin('Fiber::__construct') . "$fiber = new \\Fiber($function(...));"
                . self::builtin('Fiber::start') . "{$fiber}->start(\$path . ' Fiber::start', \$fuel, true);"
                . $inner() . self::builtin('Fiber::isSuspended')
                . "if ({$fiber}->isSuspended()) {" . self::builtin('Fiber::resume') . "{$fiber}->resume(); }",
        };
    }
}
