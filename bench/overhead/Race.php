<?php

declare(strict_types=1);

namespace Bench;

use RuntimeException;

/** Times one workload under several settings, taking turns so that all meet the same noise. */
final class Race
{
    /** A process's memory layout alone moves its speed by a percent or two. */
    private const PROCESSES = 7;
    private const WARM_UP_TURNS = 2;

    /**
     * @param array<string, array{list<string>, string}> $entrants INI settings and profiler, by name.
     * @return array<string, float> Nanoseconds: the median, over processes, of each one's fastest turn.
     */
    public static function run(string $workload, array $entrants, int $turns): array
    {
        $fastest = [];
        for ($process = 0; $process < self::PROCESSES; $process++) {
            $workers = array_map(fn (array $entrant): array => self::start($workload, ...$entrant), $entrants);
            $times = [];
            for ($turn = -self::WARM_UP_TURNS; $turn < $turns; $turn++) {
                foreach ($workers as $name => [, $input, $output]) {
                    fwrite($input, "\n");
                    $time = (int) fgets($output) ?: throw new RuntimeException("$name failed on $workload");
                    $times[$name][max($turn, 0)] = $time;
                }
            }
            foreach ($workers as $name => [$worker, $input]) {
                fclose($input);
                proc_close($worker);
                $fastest[$name][] = min($times[$name]);
            }
        }
        return array_map(self::median(...), $fastest);
    }

    /**
     * @param list<string> $settings
     * @return array{resource, resource, resource}
     */
    private static function start(string $workload, array $settings, string $profiler): array
    {
        $command = Php::command($settings, [__DIR__ . '/worker.php', $workload, $profiler]);
        $process = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $pipes);
        return [$process, ...$pipes];
    }

    /** @param list<int> $values */
    private static function median(array $values): float
    {
        sort($values);
        return $values[intdiv(count($values), 2)];
    }
}
