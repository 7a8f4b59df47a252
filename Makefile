# PHP_CONFIG picks the PHP to build for, and DIST where the build goes.
PHP_CONFIG ?= php-config
DIST ?= dist
export PHP_CONFIG DIST

PHP = $(shell $(PHP_CONFIG) --php-binary)
COMMAND = $(or $(CARGO_TARGET_DIR),target)/release/xhprof
SHELL_SCRIPTS = $(shell git grep -lE '^\#!.*(ba)?sh$$' && git ls-files '*.sh')

LIBRARIES = php-twig php-parser php-league-commonmark php-symfony-yaml php-mbstring
PEERS = php-tideways php-excimer
SHOPS = php-laravel-framework php-symfony php-doctrine-orm php-guzzlehttp-guzzle php-predis php-redis php-memcached \
	php-mbstring php-xml redis-server memcached wordpress wordpress-theme-twentytwentythree
TEST_PACKAGES = $(PEERS) php-xdebug php-pcov php-fpm php-parser php-twig \
	php-sqlite3 php-mysql php-pgsql php-curl mariadb-server-core postgresql \
	golang-go valgrind graphviz libxml2-utils php-json-schema php-composer-xdebug-handler bsdutils \
	$(SHOPS) php-slim phpunit mediawiki php-intl php-apcu php-mongodb

.NOTPARALLEL:
.PHONY: build extension demo install uninstall package lint test test-extension test-matrix test-engine bench bench-app

build: extension
	cargo build --release --locked --package xhprof-cli
	install -D $(COMMAND) $(DIST)/xhprof

extension:
	@scripts/need-build-tools
	scripts/build-extension $(PHP_CONFIG) $(DIST)/xhprof.so

demo: build
	@scripts/need php-laravel-framework php-sqlite3 php-mbstring php-guzzlehttp-guzzle php-predis
	examples/demo $(DIST)/xhprof $(PHP) $(DIST)/demo.xhprof.json
	@echo "Explore it in a browser: $(DIST)/xhprof serve $(DIST)"

install: build
	packaging/install

uninstall:
	packaging/uninstall

package: build
	packaging/build

lint:
	@scripts/need-build-tools --linters
	@scripts/need shellcheck php-codesniffer flake8 mypy
	cargo fmt --all --check
	scripts/cargo-for $(PHP_CONFIG) clippy --all-features -- -D warnings >/dev/null
	php-tests/boundary/check
	cargo clippy --locked --workspace --exclude xhprof --all-targets -- -D warnings
	shellcheck -x $(sort $(SHELL_SCRIPTS))
	phpcs -q .
	flake8 --max-line-length 120 --extend-ignore E203 scripts
	mypy --strict --cache-dir /dev/null --no-error-summary scripts
	python3 scripts/import-cycles.py src crates/*/src

test: lint test-extension
	cargo test --locked --workspace --exclude xhprof
	crates/cli/viewer-checks
	packaging/test

test-extension: build
	@scripts/need $(TEST_PACKAGES)
	scripts/test-extension

# `system` is the PHP of PHP_CONFIG. scripts/other-php gets the others.
MATRIX ?= system 8.1 8.4 8.4-zts 8.5 arm64
test-matrix: build
	@scripts/need-build-tools --linters
	@scripts/need $(TEST_PACKAGES)
	scripts/test-matrix $(MATRIX)

test-engine: build
	@scripts/need $(TEST_PACKAGES)
	php-tests/zend-suite
	scripts/test-extension --valgrind

bench: build
	@scripts/need $(LIBRARIES) $(PEERS) php-sqlite3
	$(PHP) -n bench/overhead/run.php $(DIST)/xhprof.so
	cargo bench --locked --package xhprof-profile
	bench/cli
	$(PHP) -n bench/traffic.php $(DIST)
	bench/viewer
	bench/features

bench-app: build
	bench/app/run
