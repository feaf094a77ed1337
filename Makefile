# make             build/pgsim, optimised
# make demo        a sweep with its table and plot
# make test        formatting, lint, strict warnings and the tests, also under ASan and UBSan
# make test-full   those and the slow tests
# make docs        the manual's reference tables, from the code's own
# make install     under PREFIX (/usr/local) and DESTDIR; also `make uninstall` and `make dist`
#
# Each target that builds first installs the Debian packages that are missing.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CFLAGS ?= -O2 -g

SUBMAKE := $(MAKE) --no-print-directory -j$(JOBS)
STRICT := BUILD=build/strict CFLAGS='-O2 -Werror'
SANITIZED := BUILD=build/sanitized \
    CFLAGS='-O0 -g -Werror -DPGSIM_CHECKS -fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: all demo test test-full docs install uninstall dist format clean
all:
	@scripts/install-packages build
	@$(SUBMAKE) program

demo: all
	@scripts/install-packages run
	$(BUILD)/pgsim run scenarios/examples/shared-buffers.yaml --db results/demo.db
	$(BUILD)/pgsim plot --db results/demo.db --output results/demo.png

test-full: SLOW := slow-tests
test-full: SLOW_PACKAGES := slow
test test-full:
	@scripts/install-packages build run test $(SLOW_PACKAGES)
	@$(SUBMAKE) $(STRICT) lint unit-tests scenario-tests $(SLOW)
	@$(SUBMAKE) $(SANITIZED) unit-tests
	@scripts/count-tests build/strict build/sanitized

docs: all
	@scripts/update-docs $(BUILD)/pgsim docs/*.md

# The shell reads the folder from its environment, so that any name will do.
install uninstall: export ROOT = $(DESTDIR)$(PREFIX)
install: all
	@scripts/install "$$ROOT" $(BUILD)/pgsim
uninstall:
	@scripts/install "$$ROOT"

dist:
	@scripts/dist pgsim-$(VERSION)

format:
	clang-format -i $(ALL_CODE)

clean:
	rm -rf build

include scripts/rules.mk
