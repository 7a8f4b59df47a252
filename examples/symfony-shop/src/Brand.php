<?php

declare(strict_types=1);

namespace App;

use Doctrine\ORM\Mapping as ORM;

#[ORM\Entity]
class Brand
{
    #[ORM\Id, ORM\Column, ORM\GeneratedValue]
    public int $id;

    public function __construct(#[ORM\Column] private string $name)
    {
    }

    public function getName(): string
    {
        return $this->name;
    }
}
