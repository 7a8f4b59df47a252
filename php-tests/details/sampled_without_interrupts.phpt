--TEST--
Under JIT a sampled query has its shape too, with or without hooks
--EXTENSIONS--
pdo
pdo_sqlite
--FILE--
<?php

require 'processes.php';

foreach (['auto', 'none'] as $hooks) {
    $settings = [xhprof(), ...load('pdo'), ...load('pdo_sqlite'), ...jit(), "xhprof.hooks=$hooks"];
    echo php([...$settings, 'xhprof.collect_additional_info=1', 'xhprof.sampling_interval=1000'], script('
        $pdo = new PDO("sqlite::memory:");
        xhprof_sample_enable();
        $pdo->query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500000) SELECT max(i) FROM n");
        $counts = array_count_values(xhprof_sample_disable());
        echo substr(array_search(max($counts), $counts), 0, 54), "\n";
    '));
}
?>
--EXPECT--
main()==>PDO::query#WITH RECURSIVE n(i) AS (SELECT ? U
main()==>PDO::query#WITH RECURSIVE n(i) AS (SELECT ? U
