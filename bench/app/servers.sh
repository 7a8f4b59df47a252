# shellcheck shell=bash disable=SC2154
# The servers behind bench/app/run, which sets $here, $dist and $work.

PATH=$PATH:/usr/sbin:/sbin
php=$("${PHP_CONFIG:-php-config}" --php-binary)
fpm=php-fpm$("${PHP_CONFIG:-php-config}" --version | cut -d. -f1,2)
laravel=$(realpath "$here/../../examples/laravel-shop")
symfony=$(realpath "$here/../../examples/symfony-shop")
php_options=(-n -d include_path=/usr/share/php -d mysqli.default_socket="$work/mariadb.sock")
for module in mysqlnd mysqli ctype mbstring xml dom pdo pdo_mysql tokenizer iconv curl; do
    php_options+=(-d "extension=$module")
done

fail() {
    echo "error: $*" >&2
    exit 1
}

wait_until() {
    for _ in {1..600}; do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.1
    done
    tail -n 20 "$work"/*.log >&2
    fail "this never came true: $*"
}

client() {
    "$php" -n -d extension=curl "$here/$1" "${@:2}"
}

# Usage: start_nginx NAME SERVER-BLOCK
start_nginx() {
    cat >"$work/$1.conf" <<CONF
daemon off;
master_process off;
user root;
pid $work/$1.pid;
events {}
http {
    access_log off;
    log_format sizes \$content_length;
    client_max_body_size 0;
    $(for kind in client_body fastcgi proxy scgi uwsgi; do echo "${kind}_temp_path $work/$1.$kind;"; done)
    server { $2 }
}
CONF
    nginx -e "$work/$1.log" -c "$work/$1.conf" &
    wait_until test -s "$work/$1.pid"
}

stop_nginx() {
    kill "$(<"$work/$1.pid")"
    wait_until test ! -e "$work/$1.pid"
}

# It takes whatever xhprof push sends. The tests check that against Pyroscope's rules.
RECEIVER=http://127.0.0.1:4040
start_receiver() {
    start_nginx receiver "listen ${RECEIVER#*//}; access_log $work/received sizes; return 200;"
}

start_applications() {
    ip link set lo up
    mount -t tmpfs tmpfs /etc/wordpress
    cat >/etc/wordpress/config-default.php <<'PHP'
<?php
const DB_USER = 'root', DB_PASSWORD = '', WP_HOME = 'http://127.0.0.1', WP_SITEURL = WP_HOME;
const WP_CONTENT_DIR = '/usr/share/wordpress/wp-content';
const DISABLE_WP_CRON = true, WP_HTTP_BLOCK_EXTERNAL = true;
define('WP_INSTALLING', PHP_SAPI === 'cli');
PHP
    mkdir -p "$work"/mariadb/{wordpress,shop,symfony_shop} "$work/shop"
    mariadbd --no-defaults --user=root --datadir="$work/mariadb" --socket="$work/mariadb.sock" \
        --skip-networking --skip-grant-tables --innodb-flush-log-at-trx-commit=0 2>"$work/mariadb.log" &
    wait_until mariadb --no-defaults --socket="$work/mariadb.sock" -e 'SELECT 1'
    "$php" "${php_options[@]}" "$here/install.php"
    local -x SHOP_DATA=$work/shop SHOP_MYSQL=$work/mariadb.sock
    "$php" "${php_options[@]}" "$laravel/artisan" shop:install
    "$php" "${php_options[@]}" -d error_reporting=1 "$symfony/bin/console" shop:import

    # A request names its PHP-FPM in a header, so that all of them serve the very same site.
    start_nginx web "listen 127.0.0.1:80;
        location / {
            include /etc/nginx/fastcgi_params;
            set \$script /usr/share/wordpress/index.php;
            if (\$http_x_application ~ ^Laravel) { set \$script $laravel/public/index.php; }
            if (\$http_x_application = Symfony) { set \$script $symfony/public/index.php; }
            fastcgi_param SCRIPT_FILENAME \$script;
            fastcgi_param SHOP_DATA $work/shop;
            fastcgi_param SHOP_MYSQL $work/mariadb.sock;
            fastcgi_buffers 64 16k;
            fastcgi_pass unix:$work/\$http_x_setting.sock;
        }"
}

# Usage: start_fpm NAME WORKERS INI-LINE...
start_fpm() {
    mkdir -p "$work/$1"
    cat >"$work/$1.conf" <<CONF
[global]
daemonize = no
pid = $work/$1.pid
error_log = $work/$1.log
process_control_timeout = 10
[www]
listen = $work/$1.sock
pm = static
pm.max_children = $2
catch_workers_output = yes
env[PROFILE_FOLDER] = $work/$1
CONF
    local line options=()
    for line in zend_extension=opcache display_errors=1 log_errors=1 "error_log=$work/$1.php.log" "${@:3}"; do
        options+=(-d "$line")
    done
    "$fpm" "${php_options[@]}" "${options[@]}" --allow-to-run-as-root -y "$work/$1.conf" \
        2>>"$work/$1.log" &
    wait_until test -s "$work/$1.pid"
}

start_xhprof() {
    start_fpm "$1" "$2" "extension=$dist/xhprof.so" "xhprof.output_dir=$work/$1" "${@:3}"
}

# A graceful stop lets each worker finish its last save.
stop_fpm() {
    kill -QUIT "$(<"$work/$1.pid")"
    wait_until test ! -e "$work/$1.pid"
}
