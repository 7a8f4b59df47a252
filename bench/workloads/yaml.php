<?php

// symfony/yaml writes and reads a service configuration.

use Symfony\Component\Yaml\Yaml;

require 'Symfony/Component/Yaml/autoload.php';

$services = [];
for ($i = 0; $i < 300; $i++) {
    $services["app.service_$i"] = [
        'class' => "App\\Service$i",
        'arguments' => ['@logger', $i, 1.5, true, 'a value: quoted'],
        'tags' => [['name' => 'listener', 'priority' => -$i]],
    ];
}

return function () use ($services): void {
    Yaml::parse(Yaml::dump(['services' => $services], inline: 4));
};
