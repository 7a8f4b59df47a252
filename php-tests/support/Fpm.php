<?php

require_once __DIR__ . '/processes.php';

/** PHP-FPM on Unix sockets in a scratch folder, and a FastCGI client for it. */
final class Fpm
{
    private const BEGIN_REQUEST = 1;
    private const END_REQUEST = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;

    public readonly string $folder;

    public static function binary(): ?string
    {
        $version = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION;
        $candidates = [PHP_PREFIX . "/sbin/php-fpm$version", PHP_PREFIX . '/sbin/php-fpm'];
        return current(array_filter($candidates, 'is_executable')) ?: null;
    }

    /** @param array $pools Each pool's INI values, by the pool's name. */
    public function __construct(
        array $settings = [],
        array $pools = ['www' => []],
        int $workers = 1,
        string $directives = '',
    ) {
        $this->folder = $folder = scratch();
        $config = "[global]\nerror_log = $folder/fpm.log\n";
        foreach ($pools as $pool => $values) {
            $config .= "[$pool]\nlisten = $folder/$pool.sock\npm = static\npm.max_children = $workers\n$directives\n";
            foreach ($values as $name => $value) {
                $config .= "php_admin_value[$name] = $value\n";
            }
        }
        file_put_contents("$folder/fpm.conf", $config);
        $settings = [xhprof(), "xhprof.output_dir=$folder", "error_log=$folder/php.log", 'log_errors=1', ...$settings];
        serve(php_command($settings, ['-F', '-R', '-y', "$folder/fpm.conf"], self::binary()), "$folder/fpm.log");
        wait_for('FPM', fn () => str_contains(file_get_contents("$folder/fpm.log"), 'ready to handle'));
    }

    /** Returns the response with its headers. */
    public function get(string $script, string $target = '/', array $parameters = [], string $pool = 'www'): string
    {
        $parameters += [
            'SCRIPT_FILENAME' => $script,
            'REQUEST_METHOD' => 'GET',
            'REQUEST_URI' => $target,
            'QUERY_STRING' => explode('?', "$target?")[1],
        ];
        $pairs = '';
        foreach ($parameters as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $record = fn ($type, $body) => pack('CCnnCx', 1, $type, 1, strlen($body), 0) . $body;
        $socket = stream_socket_client("unix://$this->folder/$pool.sock");
        fwrite($socket, $record(self::BEGIN_REQUEST, pack('nx6', 1)) . $record(self::PARAMS, $pairs)
            . $record(self::PARAMS, '') . $record(self::STDIN, ''));

        for ($response = ''; strlen($header = stream_get_contents($socket, 8)) === 8;) {
            ['type' => $type, 'size' => $size, 'padding' => $padding] = unpack('x/Ctype/x2/nsize/Cpadding', $header);
            if ($type === self::END_REQUEST) {
                return $response;
            }
            $body = substr(stream_get_contents($socket, $size + $padding), 0, $size);
            $response .= $type === self::STDOUT ? $body : '';
        }
        return 'the worker died';
    }

    public function body(string $script, string $target = '/', string $pool = 'www'): string
    {
        $parts = explode("\r\n\r\n", $this->get($script, $target, [], $pool), 2);
        return end($parts);
    }
}
