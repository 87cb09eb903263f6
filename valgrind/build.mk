# The library that `hprof run --simulate` loads into programs. Its frames move the program's stack, so it is built
# the same way whatever CFLAGS says.
SIMULATION_LIBRARY = $(B)/lib/hprof/libhprof-simulate.so
RUNTIME_FILES += $(SIMULATION_LIBRARY)
runtime: $(SIMULATION_LIBRARY)

$(B)/obj/valgrind/preload.o: $(srcdir)/valgrind/preload.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -g -fPIC -fno-stack-protector -fno-stack-clash-protection -c $< -o $@

$(SIMULATION_LIBRARY): $(B)/obj/valgrind/preload.o
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -nostartfiles -Wl,-z,now,-z,defs $< -ldl -o $@
