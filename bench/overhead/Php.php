<?php

declare(strict_types=1);

namespace Bench;

/** Command lines for the PHP that runs the benchmark, with opcache on and no php.ini. */
final class Php
{
    public const NO_JIT = ['opcache.jit=off'];
    public const JIT = ['opcache.jit=tracing', 'opcache.jit_buffer_size=64M'];

    private const LIBRARIES_NEED = ['ctype', 'iconv', 'mbstring', 'tokenizer', 'pdo', 'pdo_sqlite'];

    /**
     * @param list<string> $settings
     * @param list<string> $arguments
     * @return list<string>
     */
    public static function command(array $settings, array $arguments): array
    {
        $all = [
            ...self::load('opcache', 'zend_extension'),
            ...array_merge(...array_map(self::load(...), self::LIBRARIES_NEED)),
            'opcache.enable_cli=1',
            'opcache.file_update_protection=0',
            'include_path=/usr/share/php',
            'memory_limit=-1',
            'error_reporting=' . (E_ALL & ~E_DEPRECATED),
            'display_errors=stderr',
            ...$settings,
        ];
        return [PHP_BINARY, '-n', ...array_map(fn (string $setting): string => "-d$setting", $all), ...$arguments];
    }

    /** @return list<string> Empty where the extension is built in or missing. */
    public static function load(string $extension, string $kind = 'extension'): array
    {
        return is_file(PHP_EXTENSION_DIR . "/$extension.so") ? ["$kind=$extension"] : [];
    }
}
