<section title="{{ $title }}">{{ $slot }}</section>
