# Each tests/unit/NAME.c is a cmocka program, linked against everything but the command line.
UNIT_TESTS = $(patsubst tests/unit/%.c,$(B)/unit/%,$(call sources,tests/unit/*.c))

$(B)/obj/analyzer.a: $(filter-out $(B)/obj/analyzer/analyzer/cli/main.o,$(ANALYZER_OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(B)/unit/%: $(B)/obj/analyzer/tests/unit/%.o $(B)/obj/analyzer.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CMOCKA_LIBS) $(ANALYZER_LIBS) -o $@

check: check-unit check-e2e

check-unit: $(UNIT_TESTS:%=%.run)

$(UNIT_TESTS:%=%.run): %.run: %
	$<

check-e2e: all
	HPROF="$$PWD/$(B)/bin/hprof" python3 -B $(srcdir)/tests/run.py

include $(srcdir)/tests/fuzz/build.mk
