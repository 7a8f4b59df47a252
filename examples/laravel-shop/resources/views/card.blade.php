<article>
    <h2>{{ $post->slug }}</h2>
    <p>{{ $post->author->name }}</p>
</article>
