<html>
@yield('content')
</html>
