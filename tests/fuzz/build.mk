# `make fuzz` runs libFuzzer on each reader: of gmon.out, and of Valgrind's text files. What it learns stays in
# $(B)/obj/fuzz/NAME.corpus, failures beside it.
FUZZ_CC = clang
FUZZ_OPTIONS = -max_total_time=600
FUZZ_SOURCES_reader = base/*.c gmon/*.c
FUZZ_SOURCES_grind = base/error.c gmon/files.c analyzer/grind/*.c \
    $(addprefix analyzer/util/,adjacency.c components.c pair_map.c pool.c text.c)
FUZZ_SEEDS_reader = tests/data
FUZZ_SEEDS_grind = tests/data/grind
FUZZ_LIBS_reader = -lz
FUZZ_LIBS_grind = $(ANALYZER_FLAGS) $(ANALYZER_LIBS)
FUZZ_RUNS = fuzz-reader fuzz-grind
.PHONY: fuzz $(FUZZ_RUNS)

$(B)/obj/fuzz/%: $(srcdir)/tests/fuzz/%.c \
    $(wildcard $(addprefix $(srcdir)/,base/*.[ch] gmon/*.[ch] analyzer/grind/*.[ch] analyzer/util/*.[ch]))
	@mkdir -p $@.corpus
	$(FUZZ_CC) -std=gnu11 -D_GNU_SOURCE -iquote $(srcdir) $(WARNINGS) -O1 -g \
	    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $< \
	    $(addprefix $(srcdir)/,$(call sources,$(FUZZ_SOURCES_$*))) $(FUZZ_LIBS_$*) -o $@

fuzz: $(FUZZ_RUNS)
$(FUZZ_RUNS): fuzz-%: $(B)/obj/fuzz/%
	$< -dict=$(srcdir)/tests/fuzz/$*.dict -timeout=10 -malloc_limit_mb=256 -artifact_prefix=$(<D)/ \
	    $(FUZZ_OPTIONS) $<.corpus $(wildcard $(srcdir)/$(FUZZ_SEEDS_$*))
