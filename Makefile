PHP_CONFIG ?= php-config
DIST ?= dist
PHP = $(shell $(PHP_CONFIG) --php-binary)
export PHP_CONFIG DIST

.NOTPARALLEL:
.PHONY: build extension command tools

build: extension command

extension: tools
	scripts/build-extension $(PHP_CONFIG) $(DIST)/xhprof.so

command: tools
	cargo build --release --locked --package xhprof-cli
	install -D $(or $(CARGO_TARGET_DIR),target)/release/xhprof $(DIST)/xhprof

tools:
	@scripts/need-build-tools
