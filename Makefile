# make             build/pgsim, optimised
# make program     the same without link-time or profile-guided optimisation, for a quick turn-around
# make demo        reproduces one published study, with its tables and plot
# make test        formatting, lint, strict warnings and the tests, also under ASan and UBSan
# make test-full   those and the slow tests
# make validate    calibrates this machine once, then sets predictions beside a real server's results
# make bench       how fast and how large pgsim runs here, beside a real server and SimGrid
# make docs        the manual's reference tables, from the code's own
# make fingerprints  records the trajectories anew, after a change to a model or a cost
# make install     under PREFIX (/usr/local) and DESTDIR; also `make uninstall` and `make dist`
# make fuzz        libFuzzer on each reader of input, for FUZZ_SECONDS
#
# Each target that builds first installs the Debian packages that are missing.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CFLAGS ?= -O2 -g
RELEASE_FLAGS ?= -O3 -flto=auto
# Profile-guided optimisation, which needs GCC 11. `make TRAINED=` builds without it.
TRAINED ?= $(shell echo '__GNUC__ __clang__' | $(CC) -E -P - 2> /dev/null | \
    awk '$$1 >= 11 && $$2 == "__clang__" { print "yes" }')

SUBMAKE := $(MAKE) --no-print-directory -j$(JOBS)
RELEASE = BUILD=$(BUILD)/release CFLAGS='$(CFLAGS) $(RELEASE_FLAGS)' TWO_PASSES=$(TRAINED)
STRICT := BUILD=build/strict CFLAGS='-O2 -Werror'
SANITIZED := BUILD=build/sanitized \
    CFLAGS='-O0 -g1 -Werror -DPGSIM_CHECKS -fsanitize=address,undefined -fno-sanitize-recover=all'
FUZZED := BUILD=build/fuzz CC=clang \
    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
FUZZ_SECONDS ?= 60

.PHONY: all demo test test-full validate bench fingerprints fuzz docs install uninstall dist format clean
all:
	@scripts/install-packages build run
	@$(SUBMAKE) $(RELEASE) program
	@cp -f $(BUILD)/release/pgsim $(BUILD)/pgsim

demo: all
	$(BUILD)/pgsim reproduce drop-buffers --db results/demo.db --plots results
	@echo "The plot is results/drop-buffers.png."

test: SANITIZED_TESTS := quick-unit-tests
test-full: SANITIZED_TESTS := unit-tests
test-full: SLOW := slow-tests
test-full: SLOW_PACKAGES := slow
test test-full:
	@scripts/install-packages build run server test $(SLOW_PACKAGES)
	@$(SUBMAKE) $(STRICT) lint unit-tests scenario-tests $(SLOW)
	@$(SUBMAKE) $(SANITIZED) $(SANITIZED_TESTS)
	@scripts/count-tests build/strict build/sanitized

# BINDIR names other PostgreSQL programs than Debian's.
validate: MACHINE ?= $(BUILD)/this-machine.yaml
validate: SERVER = $(if $(BINDIR),--bindir '$(BINDIR)')
validate: all
	@$(if $(BINDIR),:,scripts/install-packages server)
	$(BUILD)/pgsim validate scenarios/validation/*.yaml $(SERVER) \
	    $(if $(wildcard $(MACHINE)),--machine,--calibrate) $(MACHINE)

bench: all
	@scripts/install-packages bench $(if $(BINDIR),,server)
	@$(SUBMAKE) $(RELEASE) engine-benchmarks
	@bench/run $(BUILD)/release $(if $(BINDIR),--bindir '$(BINDIR)')

fingerprints:
	@scripts/install-packages build test
	@RECORD_FINGERPRINTS=1 $(SUBMAKE) $(STRICT) build/strict/tests/slow/test_fingerprints.log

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

fuzz:
	@scripts/install-packages build test fuzz
	@$(SUBMAKE) $(FUZZED) build/fuzz/fuzzer
	@set -e; for reader in $$(ls tests/fuzz/seeds); do \
	    mkdir -p build/fuzz/corpus/$$reader; \
	    READER=$$reader build/fuzz/fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
	        -print_final_stats=1 -artifact_prefix=build/fuzz/$$reader- \
	        build/fuzz/corpus/$$reader tests/fuzz/seeds/$$reader; \
	done

format:
	clang-format -i $(ALL_CODE)

clean:
	rm -rf build

include scripts/rules.mk
