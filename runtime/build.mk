# The runtime, once for each way of linking. man/hprof.7 says how the linker scripts find it.
#
# It runs inside hooks and signal handlers: no vector registers, no lazy binding, no canary (the watcher has no
# thread-local storage), and none of the user's instrumentation.
RUNTIME_FLAGS = $(filter-out -fsanitize% -fno-sanitize% -pg -finstrument-functions -flto% --coverage,$(CFLAGS)) \
    -fPIC -fvisibility=hidden -mgeneral-regs-only -fno-plt -fno-stack-protector -U_FORTIFY_SOURCE \
    -fasynchronous-unwind-tables $(RUNTIME_FLAGS_$(CPU))
RUNTIME_FLAGS_x86_64 = -fcf-protection=full
RUNTIME_FLAGS_aarch64 = -mno-outline-atomics -mbranch-protection=standard

# hprof run reads the store of a running program, which may have been linked with another release.
STORE_HEADERS := $(sort $(wildcard $(addprefix $(srcdir)/,base/buffer.h base/run_options.h compiler_rt/tables.h \
    compiler_rt/block_table.h gmon/file.h runtime/core/*.h runtime/store/*.h runtime/unwind/stack.h)))
STORE_LAYOUT := $(firstword $(shell cat $(STORE_HEADERS) | cksum))
$(addprefix $(B)/obj/,runtime/runtime/store/live.o runtime/runtime/entry/run.o analyzer/analyzer/observe/subject.o): \
    $(STORE_HEADERS)
%/store/live.o %/entry/run.o %/observe/subject.o: override CPPFLAGS += -DSTORE_LAYOUT=$(STORE_LAYOUT)

# Part of libc since glibc 2.34, which leaves empty archives under these names.
OLD_GLIBC_LIBS = -lpthread -ldl

R = $(B)/obj/runtime
LINK_FOLDER = $(B)/lib/hprof/lib
runtime_objects = $(patsubst %,$R/%.o,$(basename $(call sources,$1)))
RUNTIME_FOLDERS = compiler_rt $(addprefix runtime/,core unwind store sources/clock sources/events sources/rewrite \
    sources/blocks sources/heap sources/locks sources/wall save control entry entry/signals entry/interpose)
DYNAMIC_OBJECTS = $(addprefix $R/runtime/entry/interpose/,cancel.o daemon.o loading.o $(CPU)/loading.o)
COMMON_OBJECTS = $(filter-out $(DYNAMIC_OBJECTS),$(call runtime_objects,base/buffer.c base/event.c base/event_open.c \
    base/pages.c base/run_options.c gmon/histogram.c gmon/schema.c gmon/write.c \
    $(RUNTIME_FOLDERS:%=%/*.c) $(RUNTIME_FOLDERS:%=%/$(CPU)/*.[cS])))

HEADERS = $(addprefix $(B)/,include/hprof.h include/hprof.f90 lib/hprof/include/hprof.h)
RUNTIME_FILES = $(HEADERS) $(B)/lib/pkgconfig/hprof.pc $(B)/lib/hprof/libhprof-preload.so \
    $(addprefix $(LINK_FOLDER)/,gcrt1.o grcrt1.o libhprof-start.so libhprof-start.a libhprof.so libhprof.a \
    hprof-pull.o hprof-dynamic.a hprof-static.a)
runtime: $(RUNTIME_FILES) $(LINK_FOLDER)64

# Outside Debian, gcc tries ../lib64 from every folder of its search path, the system's too, before any folder itself.
link_lib64 = mkdir -p $1/lib/hprof/lib && ln -sfn lib $1/lib/hprof/lib64
$(LINK_FOLDER)64:
	$(call link_lib64,$(B))

$R/%.o: $(srcdir)/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(RUNTIME_FLAGS) -c $< -o $@
$R/%.o: $(srcdir)/%.S
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@
$R/runtime/core/strings.o: RUNTIME_FLAGS += -ffreestanding

$R/dynamic.o: $R/runtime/entry/link/dynamic.o $(DYNAMIC_OBJECTS)
$R/static.o: $R/runtime/entry/link/static.o
$R/dynamic.o $R/static.o: $(srcdir)/runtime/entry/link/object.ld $(COMMON_OBJECTS)
	$(BINUTILS)ld -r -T $(filter %.ld,$^) $(filter %.o,$^) -o $@

$(LINK_FOLDER)/hprof-%.a: $R/%.o $(srcdir)/runtime/entry/link/seal
	@mkdir -p $(@D)
	sh $(srcdir)/runtime/entry/link/seal '$(BINUTILS)' $< $R/hprof-$*.o
	rm -f $@ && $(BINUTILS)ar rcsD $@ $R/hprof-$*.o

$(LINK_FOLDER)/hprof-pull.o: $R/runtime/entry/link/pull.o
	@mkdir -p $(@D)
	$(BINUTILS)objcopy --strip-unneeded --remove-section=.comment $< $@

# The programs that inherit it may use another C library. So it needs only libc, and none of its symbols.
$(B)/lib/hprof/libhprof-preload.so: $R/dynamic.o
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $< -lgcc -l:libc_nonshared.a -o $R/preload.o
	$(BINUTILS)nm -u $R/preload.o | awk '$$2 != "_GLOBAL_OFFSET_TABLE_" { print $$2 }' >$R/imports
	$(BINUTILS)objcopy --weaken-symbols=$R/imports $R/preload.o
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -Wl,-z,now,-z,nodelete,--no-as-needed $R/preload.o \
	    $(OLD_GLIBC_LIBS) -o $@

# A static link must not get libpthread.a this early: libgcc finds no unwind tables that come before crtbeginT.o.
# These names pull in what link/static.c refers to weakly, from wherever the link has it.
THREAD_NAMES = EXTERN(__pthread_create pthread_key_create pthread_setspecific)
SCRIPT_gcrt1.o = INPUT(-lhprof-start)
SCRIPT_grcrt1.o = INPUT(rcrt1.o hprof-pull.o hprof-static.a) $(THREAD_NAMES)
SCRIPT_libhprof-start.so = INPUT(Scrt1.o) $(SCRIPT_libhprof.so)
SCRIPT_libhprof-start.a = INPUT(crt1.o) $(SCRIPT_libhprof.a)
SCRIPT_libhprof.so = INPUT(hprof-pull.o hprof-dynamic.a $(OLD_GLIBC_LIBS))
SCRIPT_libhprof.a = INPUT(hprof-pull.o hprof-static.a) $(THREAD_NAMES)
$(addprefix $(LINK_FOLDER)/,gcrt1.o grcrt1.o libhprof-start.so libhprof-start.a libhprof.so libhprof.a): \
    $(srcdir)/runtime/build.mk
	@mkdir -p $(@D)
	echo '$(SCRIPT_$(@F))' >$@

$(B)/include/%: $(srcdir)/runtime/%
	install -D -m 644 $< $@
# A folder that `hprof env` can put first without bringing other packages' headers along.
$(B)/lib/hprof/include/%: $(srcdir)/runtime/%
	install -D -m 644 $< $@

$(B)/lib/pkgconfig/hprof.pc: $(srcdir)/runtime/hprof.pc
	@mkdir -p $(@D)
	sed 's/VERSION/$(VERSION)/' $< >$@
