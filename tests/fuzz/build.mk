# `make fuzz` runs libFuzzer on the reader. What it learns stays in $(B)/obj/fuzz/corpus, failures beside it.
FUZZ_CC = clang
FUZZ_OPTIONS = -max_total_time=600
FUZZ_SOURCES = $(addprefix $(srcdir)/,$(call sources,tests/fuzz/reader.c base/*.c gmon/*.c))
.PHONY: fuzz

$(B)/obj/fuzz/reader: $(FUZZ_SOURCES) $(wildcard $(srcdir)/base/*.h $(srcdir)/gmon/*.h)
	@mkdir -p $(@D)/corpus
	$(FUZZ_CC) -std=gnu11 -D_GNU_SOURCE -iquote $(srcdir) $(WARNINGS) -O1 -g \
	    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $(FUZZ_SOURCES) -lz -o $@

fuzz: $(B)/obj/fuzz/reader
	$< -dict=$(srcdir)/tests/fuzz/reader.dict -timeout=10 -malloc_limit_mb=256 -artifact_prefix=$(<D)/ \
	    $(FUZZ_OPTIONS) $(<D)/corpus $(wildcard $(srcdir)/tests/data)
