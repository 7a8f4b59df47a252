--TEST--
A test is a frame and the route, without the name of its data set
--EXTENSIONS--
mbstring
--SKIPIF--
<?php

echo getenv('TRAITS') || getenv('USE_ZEND_ALLOC') === '0' ? "skip Debian's applications need Debian's PHP" : '';
?>
--FILE--
<?php

require 'reports.php';

$tests = script('class CartTest extends PHPUnit\Framework\TestCase {
    private $name = "hunter";
    public static function carts() { return ["hunter" => [1]]; }
    /** @dataProvider carts */
    public function testTotal($total) { usleep(30_000); $this->assertSame(1, $total); }
    public function testEmpty() { usleep(30_000); $this->assertEmpty([]); }
}', 'CartTest.php');
$php = [...extensions('mbstring', 'tokenizer', 'xml', 'dom', 'xmlwriter'), 'include_path=/usr/share/php'];
in_every_mode(function ($settings) use ($tests, $php) {
    foreach (['test', 'testTotal'] as $filter) {
        ob_start();
        $file = record([...$settings, ...$php], '/usr/bin/phpunit', '--do-not-cache-result', "--filter=$filter", $tests);
        check('the tests pass', str_contains(ob_get_clean(), 'OK ('));
        check('no data set is named', !str_contains(file_get_contents($file), 'hunter'));
        echo route($file), ': ', sections($file, ['job']), "\n";
    }
});
?>
--EXPECT--
CartTest: test CartTest::testEmpty, test CartTest::testTotal
CartTest::testTotal: test CartTest::testTotal
