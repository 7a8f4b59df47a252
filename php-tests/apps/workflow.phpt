--TEST--
The manual's workflow fails a branch that adds queries to a test, and passes one that does not
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$manual = file_get_contents(__DIR__ . '/../../docs/pull-request.md');
preg_match_all('/run: \|\n((?: {10}.*\n)+)/', $manual, $steps);
preg_match('/```text\n(.*?)^time /ms', $manual, $budget);

chdir($project = scratch());
mkdir('vendor/bin', recursive: true);
symlink('/usr/bin/phpunit', 'vendor/bin/phpunit');
symlink('/bin/true', 'vendor/bin/composer');
file_put_contents('budget.txt', $budget[1]);
file_put_contents('phpunit.xml', '<phpunit cacheResult="false"><testsuite name="all"><file>CartTest.php</file></testsuite></phpunit>');
$path = implode(':', ["$project/vendor/bin", dirname(getenv('XHPROF_COMMAND')), getenv('PATH')]);
$shell = fn ($script) => run(['env', '-i', "PATH=$path", "GITHUB_WORKSPACE=$project", 'GITHUB_ACTIONS=true', 'bash', '-c', $script]);
$shell('git init -q; git config user.name Shop; git config user.email shop@example.com');

foreach ([2, 2, 30] as $commit => $queries) {
    file_put_contents('CartTest.php', <<<PHP
        <?php class CartTest extends PHPUnit\Framework\TestCase { function testTotal() { \$db = new PDO('sqlite::memory:');
            for (\$id = 0; \$id < $queries; \$id++) \$this->assertNotFalse(\$db->query("SELECT \$id AS price")); } }
        PHP);
    $shell('git add -A; git commit -qm change --allow-empty');
    if ($commit > 0) {
        $runner = scratch();
        $variables = "RUNNER_TEMP=$runner GITHUB_STEP_SUMMARY=$runner/summary GITHUB_SHA=$(git rev-parse HEAD)";
        echo $shell("$variables; (set -e\n" . implode($steps[1]) . ') 2>&1 >/dev/null | grep -v ^stty | cut -d, -f1,2; echo "exit ${PIPESTATUS[0]}"');
        echo implode(preg_grep('/FAIL|rules on/', file("$runner/summary")));
    }
}
chdir('/');
?>
--EXPECTF--
exit 0
#### 2 rules on 5 runs: 2 kept
::error file=CartTest.php,line=2
::error file=CartTest.php,line=2
exit 1
| FAIL | `queries <= baseline` | 30 | %s
| FAIL | `each *Test::test* queries <= 20` | 30 | %sCartTest::testTotal%s
#### 2 rules on 5 runs: 2 broken
