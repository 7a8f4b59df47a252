@extends('layout')

{{--
    Blade moves, drops and adds lines all over this view.
--}}
@section('content')
    {{ count($posts) }}
    <x-panel
        title="Products"
    >
        @foreach ($posts as $post)
            {{ $post->slug }}
            {{ $post->author->name }}
        @endforeach
    </x-panel>
@endsection
