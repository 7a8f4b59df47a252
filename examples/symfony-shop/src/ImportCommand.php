<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\EntityManager;
use Doctrine\ORM\Tools\SchemaTool;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputArgument;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;

/** It never clears its entity manager, so a large import runs out of memory. */
final class ImportCommand extends Command
{
    public function __construct(private readonly EntityManager $entities)
    {
        parent::__construct('shop:import');
        $this->addArgument('count', InputArgument::OPTIONAL, 'How many products', '100');
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        (new SchemaTool($this->entities))->updateSchema($this->entities->getMetadataFactory()->getAllMetadata(), true);
        for ($id = 1; $id <= (int) $input->getArgument('count'); $id++) {
            $this->entities->persist(new Product(str_repeat("Product $id. ", 300), new Brand("Brand $id")));
            if ($id % 1000 === 0) {
                $this->entities->flush();
            }
        }
        $this->entities->flush();
        return self::SUCCESS;
    }
}
