@php
    for ($visitors = $day = 0; $day < 3_000_000; $day++) {
        $visitors += $day % 7;
    }
@endphp
<footer>{{ $visitors }} visitors</footer>
