# make             build/pgsim, optimised
# make demo        a sweep with its table and plot
# make test        formatting, lint, strict warnings and the tests, also under ASan and UBSan
# make test-full   those and the slow tests
#
# Each of these first installs the Debian packages that are missing.

VERSION := 0.1.0
BUILD ?= build
JOBS ?= $(shell nproc)
CFLAGS ?= -O2 -g

SUBMAKE := $(MAKE) --no-print-directory -j$(JOBS)
STRICT := BUILD=build/strict CFLAGS='-O2 -Werror'
SANITIZED := BUILD=build/sanitized \
    CFLAGS='-O0 -g -Werror -DPGSIM_CHECKS -fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: all demo test test-full format clean
all:
	@scripts/install-packages build
	@$(SUBMAKE) program

demo: all
	@scripts/install-packages run
	$(BUILD)/pgsim run scenarios/examples/shared-buffers.yaml --db results/demo.db
	$(BUILD)/pgsim plot --db results/demo.db --output results/demo.png

test-full: SLOW := slow-tests
test test-full:
	@scripts/install-packages build run test
	@$(SUBMAKE) $(STRICT) lint unit-tests scenario-tests $(SLOW)
	@$(SUBMAKE) $(SANITIZED) unit-tests
	@scripts/count-tests build/strict build/sanitized

format:
	clang-format -i $(ALL_CODE)

clean:
	rm -rf build

include scripts/rules.mk
