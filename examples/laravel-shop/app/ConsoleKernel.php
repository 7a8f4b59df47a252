<?php

declare(strict_types=1);

namespace App;

use Illuminate\Database\Schema\Blueprint;
use Illuminate\Foundation\Console\Kernel;
use Illuminate\Support\Facades\DB;

final class ConsoleKernel extends Kernel
{
    protected function commands(): void
    {
        $this->command('shop:install', function (): void {
            touch(storage_path('shop.sqlite'));
            $schema = DB::connection()->getSchemaBuilder();
            $schema->create('authors', fn (Blueprint $table): array => [$table->id(), $table->text('name')]);
            $schema->create('posts', fn (Blueprint $table): array => [
                $table->id(), $table->integer('author_id'), $table->text('slug'),
            ]);
            $schema->create('jobs', fn (Blueprint $table): array => [
                $table->id(), $table->text('queue'), $table->text('payload'), $table->integer('attempts'),
                $table->integer('reserved_at')->nullable(), $table->integer('available_at'), $table->integer('created_at'),
            ]);
            DB::transaction(function (): void {
                foreach (range(1, 100) as $id) {
                    DB::table('authors')->insert(['name' => "Author $id"]);
                    DB::table('posts')->insert(['author_id' => $id, 'slug' => "post-$id"]);
                }
            });
        });
    }
}
