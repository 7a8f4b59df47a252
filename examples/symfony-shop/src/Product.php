<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity]
class Product
{
    #[ORM\Id, ORM\Column, ORM\GeneratedValue]
    public int $id;

    public function __construct(
        #[ORM\Column(type: 'text')] public string $description,
        #[ORM\ManyToOne(cascade: ['persist'])] public Brand $brand,
    ) {
    }
}
