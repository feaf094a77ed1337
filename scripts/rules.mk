# How one flavour of pgsim is compiled, linted and tested, all under $(BUILD).

find = $(sort $(shell find $(1) -type f -name '$(2)'))

SOURCES := $(call find,sim models results tools,*.c)
TEST_SOURCES := $(call find,tests,*.c)
BENCH_SOURCES := $(call find,bench,*.c)
ALL_CODE := $(SOURCES) $(TEST_SOURCES) $(BENCH_SOURCES) \
    $(call find,sim models results tools tests bench,*.h)

# Files that the binary carries, so that it works from any folder (see results/record/embedded.h).
EMBEDDED := scenarios/calibration/pgbench.yaml scenarios/examples/drop-threshold.yaml \
    $(call find,scenarios/studies scenarios/tables scenarios/hardware,*) \
    $(call find,scenarios/machines,*.yaml) $(call find,tools,*.csv) $(call find,tools,*.roff) \
    $(call find,tools results,*.sql) $(call find,results,*.gp) $(call find,results,*.css)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef \
    -Wwrite-strings -Wformat=2 -Wno-format-nonliteral
LIBRARY_INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 libpq))
# Fused multiply-add would make a seed's result depend on the host's processor.
COMPILE_FLAGS = -std=c11 -D_GNU_SOURCE -I. $(LIBRARY_INCLUDES) -ffp-contract=off $(WARNINGS) \
    -DPGSIM_VERSION='"$(VERSION)"' $(CPPFLAGS)
LIBRARIES := -lglib-2.0 -lyaml -lsqlite3 -lpq -lpg_query -lprotobuf-c -lgsl -lgslcblas -lcsv -lhwloc -ljson-c \
    -l:libboost_context.a -lm -pthread

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_OBJECTS := $(call objects,$(filter-out tools/main.c,$(SOURCES))) $(BUILD)/embedded_files.o
SUPPORT_OBJECTS := $(call objects,$(filter tests/support/%,$(TEST_SOURCES)))

.PHONY: program lint unit-tests quick-unit-tests scenario-tests slow-tests engine-benchmarks always
.SECONDARY:
.DELETE_ON_ERROR:

program: $(BUILD)/pgsim
	@:

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) $(LAST_FLAGS) -MMD -MP -c -o $@ $<

# With TWO_PASSES, the simulator is compiled twice: to count what it does in a short run, and then with
# those counts. GCC keeps them beside the final objects, whose names -dumpbase gives it.
ifneq ($(TWO_PASSES),)
# Two threads use arenas at once, so their counts would differ from build to build.
SIMULATOR_OBJECTS := $(filter-out %/arena.o,$(filter $(BUILD)/sim/% $(BUILD)/models/%,$(LIBRARY_OBJECTS)))
COUNTING_OBJECTS := $(SIMULATOR_OBJECTS:.o=.counting.o)

$(BUILD)/%.counting.o: %.c
	@mkdir -p $(@D)
	@echo "cc $< (to train)"
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -g0 -fno-lto -fprofile-generate -dumpbase $(BUILD)/$* \
	    -MMD -MP -c -o $@ $<

$(BUILD)/trained: scripts/training.yaml $(COUNTING_OBJECTS) | \
        $(BUILD)/tools/main.o $(filter-out $(SIMULATOR_OBJECTS),$(LIBRARY_OBJECTS))
	@echo "train on $<"
	@$(CC) $(CFLAGS) -fprofile-generate $(LDFLAGS) -o $(BUILD)/trainee $(COUNTING_OBJECTS) $| $(LIBRARIES)
	@rm -f $(SIMULATOR_OBJECTS:.o=.gcda)
	@$(BUILD)/trainee run $< --workers 1 --no-store > $@

$(SIMULATOR_OBJECTS): $(BUILD)/trained
$(SIMULATOR_OBJECTS): private COMPILE_FLAGS += -fprofile-use -fprofile-partial-training \
    -fprofile-correction
-include $(COUNTING_OBJECTS:.o=.d)
endif

# Only the simulator gains from link-time optimisation, and in a build for tests from -O2 at all.
$(BUILD)/results/%.o $(BUILD)/tools/%.o $(BUILD)/tests/%.o: private LAST_FLAGS := \
    $(if $(findstring -flto,$(CFLAGS)),-O2 -fno-lto,$(if $(findstring -O2 -Werror,$(CFLAGS)),-Og))

$(BUILD)/embedded_files.c: scripts/embed $(EMBEDDED)
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) > $@

$(BUILD)/embedded_files.o: $(BUILD)/embedded_files.c
	@$(CC) $(COMPILE_FLAGS) -c -o $@ $<

$(BUILD)/libpgsim.a: $(LIBRARY_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/pgsim: $(BUILD)/tools/main.o $(BUILD)/libpgsim.a
	@echo "link $@"
	@$(CC) $(CFLAGS) -Wl,--build-id $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# Each tests/**/test_*.c is a cmocka program. It runs from the top of the tree, with $PGSIM naming
# the command of the same flavour. Those in tests/scenarios and tests/slow simulate for too long to
# run under the sanitizers.
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(call find,tests,test_*.c))
SCENARIO_TESTS := $(filter $(BUILD)/tests/scenarios/%,$(TEST_PROGRAMS))
SLOW_TESTS := $(filter $(BUILD)/tests/slow/%,$(TEST_PROGRAMS))
UNIT_TESTS := $(filter-out $(SCENARIO_TESTS) $(SLOW_TESTS),$(TEST_PROGRAMS))

$(TEST_PROGRAMS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libpgsim.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES)

$(TEST_PROGRAMS:=.log): %.log: % $(BUILD)/pgsim always
	@scripts/run-test $< $(abspath $(BUILD)/pgsim) $@

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/libfuzzer.o $(BUILD)/libsupport.a $(BUILD)/libpgsim.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/bench/lock_pgsim: $(BUILD)/bench/lock_pgsim.o $(BUILD)/libpgsim.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/bench/lock_simgrid: $(BUILD)/bench/lock_simgrid.o $(BUILD)/libpgsim.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lsimgrid $(LIBRARIES)

engine-benchmarks: $(BUILD)/bench/lock_pgsim $(BUILD)/bench/lock_simgrid
	@:

unit-tests: $(UNIT_TESTS:=.log)
# Under the sanitizers these take most of the time, as they start many processes or a server.
LENGTHY_TESTS := $(addprefix %/test_,run loss measure capture plans)
quick-unit-tests: $(addsuffix .log,$(filter-out $(LENGTHY_TESTS),$(UNIT_TESTS)))
scenario-tests: $(SCENARIO_TESTS:=.log)
slow-tests: $(SLOW_TESTS:=.log)

# A file is linted again whenever its object is rebuilt, which follows its headers too.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) -DPGSIM_CHECKS > $@.log 2>&1 || { cat $@.log; false; }
	@touch $@

# Only `make bench` installs SimGrid's headers.
UNLINTABLE := $(if $(wildcard /usr/include/simgrid),,bench/lock_simgrid.c)

lint: $(patsubst %.c,$(BUILD)/%.tidy,$(SOURCES) $(TEST_SOURCES) $(filter-out $(UNLINTABLE),$(BENCH_SOURCES)))
	@clang-format --dry-run --Werror $(ALL_CODE)
	@scripts/check-layers

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES) $(TEST_SOURCES) $(BENCH_SOURCES))
