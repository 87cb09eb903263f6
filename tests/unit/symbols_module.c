#include "analyzer/symbols/code.h"
#include "analyzer/symbols/raw.h"
#include "gmon/file.h"
#include "tests/unit/symbols_fixture.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <zlib.h>

static void assert_refused(const char *path, const char *cause)
{
    struct module *module = NULL;
    struct error err;
    assert_false(module_open(path, &module, &err));
    assert_null(module);
    if (strncmp(err.text, path, strlen(path)) != 0 || !strstr(err.text, cause))
        fail_msg("%s", err.text);
}

static void what_is_no_program_is_refused_with_the_cause(void **state)
{
    (void)state;
    module_free(build("gcc", "calls.c"));
    shell(": >empty; echo '#!/bin/sh' >script; echo gmon >profile; echo 'int x;' >a.c; mkdir folder; mkfifo "
          "pipe;"
          "head -c 3000 prog.exe >cut; ar rc lib.a prog.exe");
    assert_refused("missing", "No such file");
    assert_refused("empty", "is empty");
    assert_refused("script", "is a script");
    assert_refused("profile", "name the program first");
    assert_refused("a.c", "not in executable format");
    assert_refused("folder", "is a folder");
    assert_refused("pipe", "not an ordinary file");
    assert_refused("cut", "cut short");
    assert_refused("lib.a", "static library");
}

static const char *traits_of(const struct module_info *info, char *text, size_t size)
{
    snprintf(text, size, "%s%s%s%s%s%s%s%s%s%s",
             info->is_program  ? "program"
             : info->is_object ? "object"
                               : "library",
             info->is_pie ? " pie" : "", info->is_static ? " static" : "",
             info->is_stripped ? " stripped" : "", info->has_debug_info ? " debug" : "",
             info->calls_mcount ? " mcount" : "", info->calls_cyg_hooks ? " cyg" : "",
             info->starts_profiling ? " starts" : "", info->uses_asan ? " asan" : "",
             info->is_system ? " system" : "");
    return text;
}

static void the_way_of_building_is_recognised(void **state)
{
    (void)state;
    static const char *const builds[][2] = {
        {"gcc -fPIE -pie -g -pg", "program pie debug mcount starts"},
        {"gcc -no-pie -s -pg", "program stripped mcount starts"},
        {"gcc -static", "program static"},
        {"gcc -static-pie -finstrument-functions", "program pie static cyg"},
        {"gcc -shared -fPIC -pg", "library mcount"},
        {"gcc -shared -fPIC -fsanitize=address", "library asan"},
        {"gcc -c", "object"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
        struct module *module = build(builds[i][0], "calls.c");
        char traits[128];
        assert_string_equal(traits_of(module_info(module), traits, sizeof traits), builds[i][1]);
        module_free(module);
    }
    shell("gcc -c \"$SOURCES/calls.c\" && gcc -static -pg calls.o -o prog.exe");
    struct module *module = open_module("prog.exe");
    assert_true(module_info(module)->starts_profiling && !module_info(module)->calls_mcount);
    module_free(module);
}

static void other_targets_give_their_word_size_and_byte_order(void **state)
{
    const char *compiler = *state;
    struct module *module = build(compiler, "calls.c");
    const struct module_info *info = module_info(module);
    assert_int_equal(info->pointer_size, strstr(compiler, "aarch64") ? 8 : 4);
    assert_int_equal(info->big_endian, strstr(compiler, "powerpc") != NULL);
    assert_in_range(symbol_named(module, "main").start, info->text_start, info->text_end - 1);
    size_t count, found = 0;
    const struct raw_symbol *raw = raw_symbols(module, &count);
    for (size_t i = 0; i < count; i++)
        if (raw[i].address == symbol_named(module, "leaf").start && raw[i].nm_class == 'T' && ++found)
            assert_string_equal(raw[i].name + (info->symbol_prefix != 0), "leaf");
    assert_int_equal(found, 1);
    module_free(module);
}

static void the_compiler_and_its_level_are_named(void **state)
{
    (void)state;
    struct module *module = build("gcc -g -O3 -O2", "calls.c");
    assert_memory_equal(module_build(module).compiler, "gcc ", 4);
    assert_string_equal(module_build(module).optimization, "-O2");
    module_free(module);
    module = build("gcc -g", "calls.c");
    assert_string_equal(module_build(module).optimization, "-O0");
    module_free(module);
    module = build("clang -O2", "calls.c");
    assert_memory_equal(module_build(module).compiler, "clang ", 6);
    assert_null(module_build(module).optimization);
    module_free(module);
}

static void a_separate_debug_file_is_used_only_if_it_belongs(void **state)
{
    (void)state;
    module_free(build("gcc -g", "calls.c"));
    shell("objcopy --only-keep-debug prog.exe prog.debug && objcopy -S --add-gnu-debuglink=prog.debug "
          "prog.exe");
    struct module *module = open_module("prog.exe");
    assert_int_equal(function_of(module, "leaf")->line, line_of("calls.c", "int leaf"));
    assert_true(symbol_named(module, "puts@plt").is_plt);
    module_free(module);
    shell("gcc -g -O1 \"$SOURCES/calls.c\" -o prog.debug");
    module = open_module("prog.exe");
    assert_true(module_info(module)->is_stripped && !module_info(module)->has_debug_info);
    module_free(module);
}

static void unnamed_code_is_never_charged_to_a_neighbour(void **state)
{
    (void)state;
    struct module *module = build("gcc -rdynamic", "calls.c");
    struct symbol tail = symbol_named(module, "tail");
    module_free(module);
    shell("objcopy -N tail prog.exe partly && gcc -s -Wl,--export-dynamic-symbol=leaf \"$SOURCES/calls.c\" "
          "-o exported");
    module = open_module("partly"); // Its dynamic table still has the name.
    assert_string_equal(module_function_at(module, tail.start + tail.size - 1)->name, "tail");
    module_free(module);
    module = open_module("exported");
    struct symbol leaf = symbol_named(module, "leaf");
    assert_non_null(module_function_at(module, leaf.start + leaf.size - 1));
    uint64_t next = leaf.start + leaf.size; // At -O0 the next function follows without padding.
    assert_int_equal(module_unnamed_start(module, next + tail.size - 1), next);
    assert_int_equal(module_unnamed_start(module, 1), 1);
    for (uint64_t at = next; at < module_info(module)->text_end; at++)
        assert_null(module_function_at(module, at));
    module_free(module);
}

// Whichever variant this CPU was given, with the C library's debug file or without it.
static void library_routines_have_their_public_names(void **state)
{
    (void)state;
    void *library = dlopen("libc.so.6", RTLD_NOW);
    struct link_map *map = NULL;
    assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
    shell("objcopy -R .note.gnu.build-id -R .gnu_debuglink '%s' libc.so.6", map->l_name);
    const char *paths[] = {map->l_name, "libc.so.6"}, *names[] = {"strlen", "memcmp", "malloc", "fgets"};
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        struct module *module = open_module(paths[i]);
        for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
            const struct source_function *function =
                module_function_at(module, (uintptr_t)dlsym(library, names[j]) - map->l_addr + 4);
            assert_string_equal(function ? function->name : "nothing", names[j]);
            assert_true(function && function->is_system);
        }
        module_free(module);
    }
    dlclose(library);
}

static void the_vdso_has_symbols(void **state)
{
    (void)state;
    if (!getauxval(AT_SYSINFO_EHDR))
        skip();
    struct module *module = module_open_vdso();
    assert_non_null(module);
    assert_true(module_info(module)->is_system);
    assert_true(module_symbol_named(module, "clock_gettime") ||
                module_symbol_named(module, "__kernel_clock_gettime"));
    module_free(module);
}

static uint32_t crc_of_executable_segments(const uint8_t *image)
{
    const ElfW(Ehdr) *header = (const void *)image;
    const ElfW(Phdr) *segments = (const void *)(image + header->e_phoff);
    uLong crc = 0;
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X))
            crc = crc32(crc, image + segments[i].p_offset, segments[i].p_filesz);
    return crc;
}

enum { LARGEST_PROGRAM = 1 << 18 };

static uint8_t *read_program(size_t *size)
{
    AUTO_FCLOSE FILE *file = fopen("prog.exe", "rb");
    uint8_t *image = xcalloc(LARGEST_PROGRAM, 1);
    *size = file ? fread(image, 1, LARGEST_PROGRAM, file) : 0;
    assert_in_range(*size, 1, LARGEST_PROGRAM - 1);
    return image;
}

static void builds_are_told_apart(void **state)
{
    (void)state;
    struct module *module = build("gcc -Wl,--build-id=0x01020304", "calls.c");
    struct gmon_module recorded = {"prog", (uint8_t[]){1, 2, 3, 4}, 4, 0};
    assert_int_equal(module_matches(module, &recorded), MODULE_SAME_BUILD);
    recorded.build_id_size = 3;
    assert_int_equal(module_matches(module, &recorded), MODULE_OTHER_BUILD);
    recorded.build_id_size = 0;
    assert_int_equal(module_matches(module, &recorded), MODULE_UNKNOWN_BUILD);
    module_free(module);

    module = build("gcc -Wl,--build-id=none", "calls.c");
    size_t size;
    AUTO_FREE uint8_t *image = read_program(&size);
    uint32_t crc = htole32(crc_of_executable_segments(image));
    recorded = (struct gmon_module){"prog", (uint8_t *)&crc, 4, GMON_MODULE_ID_IS_CRC};
    assert_int_equal(module_matches(module, &recorded), MODULE_SAME_BUILD);
    crc++;
    assert_int_equal(module_matches(module, &recorded), MODULE_OTHER_BUILD);
    module_free(module);
}

static void ask_everything(struct module *module)
{
    size_t count, branch_count;
    const struct symbol *symbols = module_symbols(module, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || symbols[i].start - symbols[i - 1].start >= symbols[i - 1].size);
        const struct source_function *function =
            module_function_at(module, symbols[i].start + symbols[i].size / 2);
        assert_non_null(function);
        module_function_was_inlined(module, function);
        free(code_branches(module, &symbols[i], &branch_count));
    }
    module_build(module);
    raw_symbols(module, &count);
}

static void a_damaged_program_is_refused_or_read_consistently(void **state)
{
    (void)state;
    module_free(build("g++ -O2 -g -pg", "classes.cc"));
    size_t size, opened = 0;
    AUTO_FREE uint8_t *image = read_program(&size);
    FILE *messages = stderr; // libbfd has much to say about these files.
    stderr = fopen("messages", "w");
    unsigned seed = 1;
    for (int round = 0; size > 0 && round < 300; round++) {
        AUTO_FREE uint8_t *damaged = xmemdup(image, size, size);
        for (int i = 0; i < 20; i++)
            damaged[rand_r(&seed) % size] = rand_r(&seed);
        FILE *file = fopen("damaged", "wb");
        assert_true(file && fwrite(damaged, size, 1, file) == 1 && fclose(file) == 0);
        struct module *module = NULL;
        struct error err;
        if (module_open("damaged", &module, &err) && ++opened)
            ask_everything(module);
        module_free(module);
    }
    fclose(stderr);
    stderr = messages;
    assert_true(opened > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_program_is_refused_with_the_cause),
        cmocka_unit_test(the_way_of_building_is_recognised),
        WITH(other_targets_give_their_word_size_and_byte_order, "powerpc-linux-gnu-gcc"),
        WITH(other_targets_give_their_word_size_and_byte_order, "arm-linux-gnueabihf-gcc -mthumb"),
        WITH(other_targets_give_their_word_size_and_byte_order, "aarch64-linux-gnu-gcc"),
        WITH(other_targets_give_their_word_size_and_byte_order, "i686-w64-mingw32-gcc"),
        cmocka_unit_test(the_compiler_and_its_level_are_named),
        cmocka_unit_test(a_separate_debug_file_is_used_only_if_it_belongs),
        cmocka_unit_test(unnamed_code_is_never_charged_to_a_neighbour),
        cmocka_unit_test(library_routines_have_their_public_names),
        cmocka_unit_test(the_vdso_has_symbols),
        cmocka_unit_test(builds_are_told_apart),
        cmocka_unit_test(a_damaged_program_is_refused_or_read_consistently),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
