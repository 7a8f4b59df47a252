<?php

// nikic/php-parser parses and prints part of its own source.

use PhpParser\{NodeTraverser, NodeVisitor\NameResolver, ParserFactory, PrettyPrinter};

require 'PhpParser/autoload.php';

$sources = array_map(
    fn (string $file): string => file_get_contents($file, use_include_path: true),
    ['PhpParser/PrettyPrinter/Standard.php', 'PhpParser/ParserAbstract.php'],
);

return function () use ($sources): void {
    $parser = (new ParserFactory())->create(ParserFactory::PREFER_PHP7);
    foreach ($sources as $source) {
        $traverser = new NodeTraverser();
        $traverser->addVisitor(new NameResolver());
        (new PrettyPrinter\Standard())->prettyPrintFile($traverser->traverse($parser->parse($source)));
    }
};
