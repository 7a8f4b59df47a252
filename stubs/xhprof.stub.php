<?php

/**
 * The API of the xhprof extension, for editors and static analysers.
 *
 * @generate-class-entries
 */

/**
 * Leaves PHP's built-in functions out of the profile. Their cost goes to their callers.
 *
 * @var int
 */
const XHPROF_FLAGS_NO_BUILTINS = 1;

/**
 * Adds CPU time, as `cpu`.
 *
 * @var int
 */
const XHPROF_FLAGS_CPU = 2;

/**
 * Adds the change in memory use and in its peak, as `mu` and `pmu`.
 *
 * @var int
 */
const XHPROF_FLAGS_MEMORY = 4;

/**
 * Samples allocations, for the bytes that each call path allocated and left live, and who holds them.
 *
 * @var int
 */
const XHPROF_FLAGS_HEAP = 8;

/**
 * Starts counting and timing every call. Does nothing while a profile of the program's own runs.
 *
 * @param int $flags A combination of the XHPROF_FLAGS_* constants.
 * @param array|null $options `ignored_functions` holds exact names to leave out.
 * @phpstan-param array{ignored_functions?: string|array<string>|null}|null $options
 * @throws ValueError For a flag that does not exist.
 */
function xhprof_enable(int $flags = 0, ?array $options = []): void
{
}

/**
 * Stops the profile and returns it, or null if none is running.
 *
 * Keys are `caller==>callee`, and last `main()`. Each value has inclusive figures: `ct` calls,
 * `wt` and `cpu` in microseconds, `mu` and `pmu` in bytes.
 *
 * @return array<string, array>|null
 * @phpstan-return array<string, array{ct: int, wt: int, cpu?: int, mu?: int, pmu?: int}>|null
 * @refcount 1
 */
function xhprof_disable(): ?array
{
}

/**
 * Starts sampling the stack every `xhprof.sampling_interval` microseconds. Does nothing while a
 * profile of the program's own runs.
 *
 * @param int $flags Of the XHPROF_FLAGS_* constants, CPU and HEAP have an effect.
 * @throws ValueError For a flag that does not exist.
 */
function xhprof_sample_enable(int $flags = 0): void
{
}

/**
 * Stops the profile and returns it, or null if none is running.
 *
 * Keys are Unix times such as `1798873554.340000`. Values are stacks such as `main()==>f==>usleep`.
 *
 * @return array<string, string>|null
 * @refcount 1
 */
function xhprof_sample_disable(): ?array
{
}

/**
 * Stops the running profile, of either mode, writes it to a file and returns the file's path.
 *
 * Returns null if no profile is running. If the write fails, it warns, returns null and keeps
 * the profile for another call with another path.
 *
 * @param string|null $path A file or an existing folder. The default is `xhprof.output_dir`.
 * @throws ValueError For an empty path, or one with a NUL byte.
 */
function xhprof_save(?string $path = null): ?string
{
}

/**
 * Tags the running profile, automatic or not. Does nothing if none is running.
 *
 * @param string $name From 1 to 256 bytes. `route` groups requests in the viewer and in Pyroscope.
 * @param string $value Cut after 2,048 bytes.
 * @throws ValueError For a name that is empty or too long.
 */
function xhprof_label(string $name, string $value): void
{
}

/**
 * Calls `$work` and returns its result. In a saved profile all that it does is under `span $name`.
 *
 * @template T
 * @param string $name A name from your code, since it is stored as it is. Cut after 256 bytes.
 * @phpstan-param callable(): T $work
 * @phpstan-return T
 */
function xhprof_span(string $name, callable $work): mixed
{
}
