# The hprof command. Contraction is off because gprof's layout breaks ties by exact comparison.
# Attaching walks stacks with the runtime's code, and observing saves a copy of its store with it.
ANALYZER_SOURCES = $(call sources,base/*.c gmon/*.c analyzer/*/*.c analyzer/*/*/*.c) \
    compiler_rt/tables.c $(addprefix runtime/core/,elf_image.c lock.c procfs.c sort.c table.c) \
    $(filter-out %/walk.c %/live.c %/save.c,$(call sources,runtime/unwind/*.c runtime/store/*.c runtime/save/*.c))
ANALYZER_OBJECTS = $(ANALYZER_SOURCES:%.c=$(B)/obj/analyzer/%.o) $(B)/obj/web/assets.o
ANALYZER_COMPILE = $(COMPILE) $(ANALYZER_FLAGS) -DHPROF_VERSION='"$(VERSION)"' -ffp-contract=off $(CFLAGS)
# hprof also answers to the names gprof and as.
link_aliases = mkdir -p $1/lib/hprof/bin $1/lib/hprof/instrument && \
    ln -sf ../../../bin/hprof $1/lib/hprof/bin/gprof && ln -sf ../../../bin/hprof $1/lib/hprof/instrument/as

analyzer: $(B)/bin/hprof

$(B)/obj/analyzer/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	$(ANALYZER_COMPILE) -c $< -o $@

$(B)/obj/web/assets.c: $(srcdir)/web/embed $(wildcard $(addprefix $(srcdir)/web/*/,*.js *.css))
	@mkdir -p $(@D)
	sh $< >$@

$(B)/obj/web/assets.o: $(B)/obj/web/assets.c
	$(ANALYZER_COMPILE) -c $< -o $@

$(B)/bin/hprof: $(ANALYZER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZER_LIBS) -pthread -o $@
	$(call link_aliases,$(B))
