<h1>{{ count($posts) }} posts</h1>
@foreach ($posts as $post)
    @include('card')
@endforeach
@include('footer')
