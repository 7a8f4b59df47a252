<?php

// Usage: features-app.php FOLDER MODULES
// Writes an application whose every part grows with its modules: files, functions, queries in loops,
// templates, spans, waits, leaks, garbage and child processes. Its entry is FOLDER/index.php.

declare(strict_types=1);

[, $folder, $modules] = $argv;
mkdir("$folder/src");
mkdir("$folder/views");
for ($id = 0; $id < $modules; $id++) {
    // A shape has no digits.
    $word = strtr((string) $id, '0123456789', 'abcdefghij');
    file_put_contents("$folder/views/$word.twig", "{% for row in rows %}\n{{ row|upper }}\n{% endfor %}\n");
    file_put_contents("$folder/src/Module$id.php", <<<PHP
        <?php
        final class Module$id
        {
            private static array \$kept = [];
            public function testPage(PDO \$database, Twig\\Environment \$twig): string
            {
                \$rows = xhprof_span('load $word', fn () => \$this->rows(\$database));
                usleep(100);
                self::\$kept[] = [new static(), str_repeat('x', 40_000)];
                return \$twig->render('$word.twig', ['rows' => \$rows]) . \$this->garbage();
            }
            private function rows(PDO \$database): array
            {
                for (\$rows = [], \$row = 0; \$row < 25; \$row++) {
                    \$rows[] = \$database->query("SELECT \$row AS column_$word")->fetchColumn();
                }
                return \$rows;
            }
            private function garbage(): int
            {
                for (\$sum = 0, \$turn = 0; \$turn < 20_000; \$turn++) {
                    \$sum += \$turn % 7;
                }
                for (\$turn = 0; \$turn < 500; \$turn++) {
                    \$ring = new stdClass();
                    \$ring->next = \$ring;
                }
                return \$sum;
            }
        }
        PHP);
}
file_put_contents("$folder/index.php", <<<PHP
    <?php
    require 'Twig/autoload.php';
    spl_autoload_register(fn (\$class) => is_file(\$file = "$folder/src/\$class.php") && require \$file);
    \$twig = new Twig\\Environment(new Twig\\Loader\\FilesystemLoader("$folder/views"), ['cache' => "$folder/cache"]);
    \$database = new PDO('sqlite::memory:');
    for (\$child = 0; \$child < $modules / 100; \$child++) {
        pcntl_fork() ? pcntl_wait(\$status) : exit;
    }
    for (\$id = 0; \$id < $modules; \$id++) {
        (new ("Module\$id")())->testPage(\$database, \$twig);
    }
    PHP);
