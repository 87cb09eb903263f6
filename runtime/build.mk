# The runtime, once for each way of linking. docs/runtime.md says how the linker scripts find it.
#
# It runs inside hooks and signal handlers: no vector registers, no lazy binding, no canary (the watcher has no
# thread-local storage), and none of the user's instrumentation.
RUNTIME_FLAGS = $(filter-out -fsanitize% -fno-sanitize% -pg -finstrument-functions -flto% --coverage,$(CFLAGS)) \
    -fPIC -fvisibility=hidden -mgeneral-regs-only -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE \
    -fasynchronous-unwind-tables $(RUNTIME_FLAGS_$(CPU))
RUNTIME_FLAGS_x86_64 = -fcf-protection=full
RUNTIME_FLAGS_aarch64 = -mno-outline-atomics -mbranch-protection=standard

R = $(B)/obj/runtime
LINK_FOLDER = $(B)/lib/hprof/lib
runtime_objects = $(patsubst %,$R/%.o,$(basename $(call sources,$1)))
COMMON_OBJECTS = $(filter-out %/daemon.o,$(call runtime_objects,base/buffer.c base/pages.c base/run_options.c \
    gmon/write.c compiler_rt/*.c compiler_rt/$(CPU)/*.S runtime/*.c runtime/$(CPU)/*.S runtime/link/mark.c \
    $(patsubst %,runtime/%/*.c,clock interpose save signals store unwind)))

RUNTIME_FILES = $(B)/include/hprof.h $(B)/lib/pkgconfig/hprof.pc $(B)/lib/hprof/libhprof-preload.so \
    $(addprefix $(LINK_FOLDER)/,gcrt1.o grcrt1.o libhprof-start.so libhprof-start.a libhprof.so libhprof.a \
    hprof-pull.o hprof-dynamic.a hprof-static.a hprof-static-pie.a)
runtime: $(RUNTIME_FILES)

$R/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(RUNTIME_FLAGS) -c $< -o $@
$R/%.o: $(srcdir)/%.S
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@
$R/runtime/strings.o: RUNTIME_FLAGS += -ffreestanding

$R/dynamic.o: $(call runtime_objects,runtime/link/dynamic.c runtime/interpose/daemon.c)
$R/static-pie.o: $(call runtime_objects,runtime/link/static.c runtime/link/no_unwind.c)
$R/static.o: $(call runtime_objects,runtime/link/static.c) $(if $(UNWIND_ARCHIVE), \
    $(call runtime_objects,runtime/link/static_unwind.c runtime/link/unwind_stubs.c) $(UNWIND_ARCHIVE), \
    $(call runtime_objects,runtime/link/no_unwind.c))
$R/dynamic.o $R/static.o $R/static-pie.o: $(srcdir)/runtime/link/object.ld $(COMMON_OBJECTS)
	$(BINUTILS)ld -r -T $(filter %.ld,$^) $(filter %.o,$^) $(filter %.a,$^) -o $@

$(LINK_FOLDER)/hprof-%.a: $R/%.o $(srcdir)/runtime/link/seal
	@mkdir -p $(@D)
	sh $(srcdir)/runtime/link/seal '$(BINUTILS)' $< $R/hprof-$*.o
	rm -f $@ && $(BINUTILS)ar rcsD $@ $R/hprof-$*.o

$(LINK_FOLDER)/hprof-pull.o: $R/runtime/link/pull.o
	@mkdir -p $(@D)
	$(BINUTILS)objcopy --strip-unneeded --remove-section=.comment $< $@

$(B)/lib/hprof/libhprof-preload.so: $R/dynamic.o
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -Wl,-z,now,-z,nodelete,-z,defs $< -o $@

SCRIPT_gcrt1.o = -lhprof-start
SCRIPT_grcrt1.o = rcrt1.o hprof-pull.o hprof-static-pie.a
SCRIPT_libhprof-start.so = Scrt1.o $(SCRIPT_libhprof.so)
SCRIPT_libhprof-start.a = crt1.o $(SCRIPT_libhprof.a)
SCRIPT_libhprof.so = hprof-pull.o hprof-dynamic.a
SCRIPT_libhprof.a = hprof-pull.o hprof-static.a
$(addprefix $(LINK_FOLDER)/,gcrt1.o grcrt1.o libhprof-start.so libhprof-start.a libhprof.so libhprof.a): \
    $(srcdir)/runtime/build.mk
	@mkdir -p $(@D)
	echo 'INPUT($(SCRIPT_$(@F)))' >$@

$(B)/include/hprof.h: $(srcdir)/runtime/hprof.h
	install -D -m 644 $< $@

$(B)/lib/pkgconfig/hprof.pc: $(srcdir)/runtime/hprof.pc
	@mkdir -p $(@D)
	sed 's/VERSION/$(VERSION)/' $< >$@
