# shellcheck shell=bash disable=SC2034
# What the packaging scripts know about the PHP that $PHP_CONFIG names, and the files they share.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
: "${PHP_CONFIG:=php-config}" "${DIST:=dist}" "${PREFIX:=/usr/local}"

fail() {
    echo "error: $*" >&2
    exit 1
}

command -v "$PHP_CONFIG" >/dev/null ||
    fail "$PHP_CONFIG not found; install PHP's development files (php-dev) or set PHP_CONFIG"
php=$("$PHP_CONFIG" --php-binary)
php_version=$("$PHP_CONFIG" --version | cut -d. -f1,2)
extension=$("$PHP_CONFIG" --extension-dir)/xhprof.so
ini_dir=$("$PHP_CONFIG" --ini-dir)

# Debian keeps one INI file per extension, and links it into the folder of each SAPI.
if [[ $ini_dir == /etc/php/$php_version/* && -x /usr/sbin/phpenmod ]]; then
    uses_phpenmod=true
    ini_file=/etc/php/$php_version/mods-available/xhprof.ini
else
    uses_phpenmod=false
    ini_file=${ini_dir:+$ini_dir/xhprof.ini}
fi

# What goes under a prefix.
command_file=bin/xhprof
stub_file=share/xhprof/xhprof.stub.php
completion_files=(
    bash:share/bash-completion/completions/xhprof
    fish:share/fish/vendor_completions.d/xhprof.fish
    zsh:share/zsh/site-functions/_xhprof
)

# Usage: write_to PATH COMMAND...
# Runs a command that changes PATH, with sudo if this user cannot.
write_to() {
    local folder
    folder=$(dirname "$1")
    shift
    while [[ ! -e $folder ]]; do folder=$(dirname "$folder"); done
    if [[ -w $folder ]]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "cannot write to $folder, and there is no sudo; run this as root"
    fi
}

# Usage: put MODE SOURCE PATH
# `install` makes a new file, so a running PHP keeps the library that it has mapped.
put() {
    [[ -d $(dirname "$3") ]] || write_to "$3" install -d -m 755 "$(dirname "$3")"
    write_to "$3" install -m "$1" "$2" "$3"
}

# Usage: put_command PREFIX
put_command() {
    local script entry
    put 755 "$DIST/xhprof" "$1/$command_file"
    put 644 stubs/xhprof.stub.php "$1/$stub_file"
    script=$(mktemp)
    for entry in "${completion_files[@]}"; do
        "$DIST/xhprof" completions "${entry%%:*}" >"$script"
        put 644 "$script" "$1/${entry#*:}"
    done
    rm "$script"
}

require_build() {
    [[ -f $DIST/xhprof.so && -x $DIST/xhprof ]] || fail "$DIST has no build; run make build"
    "$php" -n -d "extension=$(realpath "$DIST/xhprof.so")" --ri xhprof >/dev/null ||
        fail "$DIST/xhprof.so does not load in $php; run make build with the same PHP_CONFIG"
}

refuse_packaged_extension() {
    local owner
    if owner=$(dpkg-query -S "$extension" 2>/dev/null); then
        fail "$extension belongs to a package; remove it with: apt remove ${owner%%:*}"
    fi
}
