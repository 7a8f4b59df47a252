<?php

// league/commonmark converts a long document with lists, links and tables.

require 'League/CommonMark/autoload.php';

$section = <<<'MARKDOWN'
    ## Release %d

    Adds *fast* paths, a `--json` option and a [guide](https://example.com/guide "The guide") to **every** page.

    - one item
      1. nested, with ~~old~~ text
    - another <em>item</em>

    > A quotation &amp; its source.

    | Name | Size |
    |------|-----:|
    | a    |   12 |


    MARKDOWN;
$document = implode(array_map(fn (int $number): string => sprintf($section, $number), range(1, 40)));
$converter = new League\CommonMark\GithubFlavoredMarkdownConverter();

return function () use ($converter, $document): void {
    $converter->convert($document);
};
