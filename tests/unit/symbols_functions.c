#include "analyzer/symbols/raw.h"
#include "gmon/file.h"
#include "tests/unit/symbols_fixture.h"

// The frames of the first address at which the innermost function has this name and is on this line.
static size_t find_frames(struct module *module, const char *name, uint32_t line, struct source_frame *frames)
{
    for (uint64_t at = module_info(module)->text_start; at < module_info(module)->text_end; at++) {
        size_t count = module_frames(module, at, frames);
        if (count > 0 && strcmp(frames[0].function->name, name) == 0 && (!line || frames[0].line == line))
            return count;
    }
    fail_msg("no code of %s on line %u", name, line);
    return 0;
}

static void inlined_code_has_its_own_name_and_lines(void **state)
{
    struct module *module = build(*state, "calls.c");
    struct source_frame frames[MODULE_MAX_FRAMES];
    AUTO_FREE char *path = concat(getenv("SOURCES"), "/calls.c", NULL);
    assert_int_equal(find_frames(module, "square", line_of("calls.c", "sink = x * x"), frames), 2);
    assert_string_equal(frames[0].file, path);
    assert_string_equal(frames[0].function->file, path);
    assert_int_equal(frames[0].function->line, line_of("calls.c", "void square"));
    assert_string_equal(frames[1].function->name, "leaf");
    assert_int_equal(frames[1].function->line, line_of("calls.c", "int leaf"));
    assert_int_equal(frames[1].line, line_of("calls.c", "square(x)"));
    assert_false(frames[1].function->is_system);
    assert_true(module_function_was_inlined(module, frames[0].function));
    assert_false(module_function_was_inlined(module, frames[1].function));
    module_free(module);
}

static void dropped_code_lends_no_lines_or_names(void **state)
{
    (void)state;
    shell("{ cat \"$SOURCES/calls.c\"; echo 'void dropped(void) {'; seq -f 'square(%%g + sink);' 1000; echo "
          "'}'; } >gc.c &&"
          "gcc -O1 -g -ffunction-sections -Wl,--gc-sections gc.c -o prog.exe");
    struct module *module = open_module("prog.exe");
    struct symbol tail = symbol_named(module, "tail");
    struct source_frame frames[MODULE_MAX_FRAMES];
    for (uint64_t at = tail.start; at < tail.start + tail.size; at++) {
        assert_int_equal(module_frames(module, at, frames), 1);
        assert_string_equal(frames[0].function->name, "tail");
        assert_in_range(frames[0].line, 0, line_of("calls.c", "int indirect"));
    }
    module_free(module);
}

static void clones_join_and_namesakes_do_not(void **state)
{
    const char *compiler = *state;
    require(compiler);
    shell("%s -c -DSECOND -x c - -o second.o <\"$SOURCES/clones.c\"", compiler);
    shell("%s -fopenmp -c \"$SOURCES/clones.c\" -o first.o", compiler);
    shell("%s first.o second.o -o prog.exe -Wl,--unresolved-symbols=ignore-all", compiler);
    struct module *module = open_module("prog.exe");
    const struct source_function *namesakes[2] = {0};
    size_t count, bodies = 0;
    const struct symbol *symbols = module_symbols(module, &count);
    for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const struct source_function *function = module_function_at(module, symbol->start);
        if (strstr(symbol->name, "omp_") && !symbol->is_plt && ++bodies)
            assert_ptr_equal(function, function_of(module, "spread"));
        if (strstr(symbol->name, "checked"))
            assert_ptr_equal(function, function_of(module, "checked"));
        if (strstr(symbol->name, "scale"))
            assert_string_equal(function->symbol, "scale");
        if (strstr(symbol->name, "namesake"))
            namesakes[namesakes[0] != NULL] = function;
    }
    assert_in_range(bodies, 1, 2);
    if (module_info(module)->has_debug_info)
        assert_int_equal(function_of(module, "other_twin")->line, line_of("clones.c", "int other_twin"));
    assert_non_null(namesakes[1]);
    assert_ptr_not_equal(namesakes[0], namesakes[1]);
    assert_false(module_function_was_inlined(module, function_of(module, "spread")));
    module_free(module);
}

static void cpp_functions_are_as_written(void **state)
{
    struct module *module = build(*state, "classes.cc");
    const struct source_function *step = function_of(module, "_ZN6shapes4Grid4stepEv");
    assert_string_equal(step->name, "shapes::Grid::step");
    assert_string_equal(step->symbol, "_ZN6shapes4Grid4stepEv");
    assert_int_equal(step->line, line_of("classes.cc", "int Grid::step()"));
    assert_ptr_not_equal(step, function_of(module, "_ZN6shapes4Grid4stepEi"));
    assert_ptr_equal(function_of(module, "_ZN6shapes4GridD0Ev"), function_of(module, "_ZN6shapes4GridD2Ev"));

    symbol_named(module, function_of(module, "_ZN6shapes4GridD0Ev")->symbol);

    struct source_frame once[MODULE_MAX_FRAMES], twice[MODULE_MAX_FRAMES], frames[MODULE_MAX_FRAMES];
    find_frames(module, "main::{lambda}", line_of("classes.cc", "auto once"), once);
    find_frames(module, "main::{lambda}", line_of("classes.cc", "auto twice"), twice);
    assert_ptr_not_equal(once[0].function, twice[0].function);
    assert_int_equal(twice[0].function->line, line_of("classes.cc", "auto twice"));
    assert_int_equal(find_frames(module, "shapes::Hidden::touch", 0, frames), 2);
    assert_false(frames[0].function->is_system);
    find_frames(module, "sum<int>", 0, frames);
    find_frames(module, "std::array<int, 2ul>::at", 0, frames);
    assert_true(frames[0].function->is_system);
    module_free(module);
}

static void fortran_procedures_have_their_source_names(void **state)
{
    struct module *module = build(*state, "procedures.f90");
    assert_string_equal(function_of(module, "__solver_MOD_relax")->name, "relax");
    assert_false(function_of(module, "__solver_MOD_relax")->is_system);
    assert_string_equal(function_of(module, "report_")->name, "report");
    assert_string_equal(function_of(module, "report_")->symbol, "report_");
    assert_string_equal(function_of(module, "MAIN__")->name,
                        module_info(module)->has_debug_info ? "heat" : "MAIN");
    struct source_frame frames[MODULE_MAX_FRAMES];
    find_frames(module, "sweep", 0, frames);
    module_free(module);
}

static void a_static_programs_library_is_not_the_users(void **state)
{
    struct module *module = build(*state, "calls.c");
    assert_true(function_of(module, "puts")->is_system);
    assert_string_equal(function_of(module, "__libc_malloc")->name, "malloc");
    assert_false(function_of(module, "leaf")->is_system);
    assert_false(function_of(module, "main")->is_system);
    module_free(module);
}

static void line_changes_equal_a_scan_of_every_byte(void **state)
{
    struct module *module = build(*state, strstr(*state, "++") ? "classes.cc" : "calls.c");
    size_t count, next = 0;
    const struct raw_line *changes = raw_line_changes(module, &count);
    struct raw_line expected = {0}, line;
    assert_true(count > 5);
    for (uint64_t at = module_info(module)->text_start; at < module_info(module)->text_end; at++) {
        if (next < count && changes[next].address == at)
            expected = changes[next++];
        assert_int_equal(raw_line_at(module, at, &line), expected.line != 0);
        assert_ptr_equal(line.function, expected.function);
        assert_ptr_equal(line.file, expected.file);
        assert_int_equal(line.line, expected.line);
    }
    assert_int_equal(next, count);
    module_free(module);
}

static void raw_lines_agree_with_addr2line(void **state)
{
    struct module *module = build(*state, "classes.cc");
    size_t count;
    const struct raw_line *changes = raw_line_changes(module, &count);
    AUTO_FCLOSE FILE *ours = fopen("ours", "w");
    assert_non_null(ours);
    for (size_t i = 0; i < count; i++)
        if (changes[i].line)
            fprintf(ours, "0x%016lx\n%s\n%s:%u\n", changes[i].address, changes[i].function, changes[i].file,
                    changes[i].line);
    fflush(ours);
    // Each address is asked for twice, because libbfd's first answer may differ from all later ones.
    shell("sed -n '/^0x/{p;p}' ours | addr2line -afe prog.exe | sed '1~6,+2d; s/ (discriminator.*//' | diff "
          "- ours");
    module_free(module);
}

static void a_recording_stands_in_for_the_file(void **state)
{
    (void)state;
    struct gmon_module recorded = {"/gone/prog", (uint8_t[]){1, 2}, 2, GMON_MODULE_EXECUTABLE};
    struct gmon_symbol symbols[] = {{{1, 0x100}, 0x20, "_Z4stepv", GMON_SYMBOL_GLOBAL},
                                    {{1, 0x200}, 8, "_Z4stepv.cold", 0},
                                    {{1, 0x300}, 8, "plain", 0},
                                    {{2, 0x400}, 8, "elsewhere", 0}};
    struct gmon_location locations[] = {
        {{1, 0x108}, "_ZSt3maxii", "/usr/include/a.h", "/usr/include/a.h", 9, 8},
        {{1, 0x108}, "_Z4stepv", "/lab/g.cc", "/lab/g.cc", 33, 31}};
    struct gmon_process process = {
        .symbols = symbols, .symbol_count = 4, .locations = locations, .location_count = 2};
    struct module *module = module_from_recording(&recorded);
    module_add_recording(module, &process, 1);
    module_add_recording(module, &process, 1);

    struct source_frame frames[MODULE_MAX_FRAMES];
    assert_int_equal(module_frames(module, 0x108, frames), 2);
    assert_string_equal(frames[0].function->name, "std::max");
    assert_true(frames[0].function->is_system && module_function_was_inlined(module, frames[0].function));
    assert_int_equal(frames[1].line, 33);
    assert_int_equal(frames[1].function->line, 31);
    assert_ptr_equal(module_function_at(module, 0x11f), frames[1].function);
    assert_ptr_equal(module_function_at(module, 0x200), frames[1].function);
    assert_string_equal(module_function_at(module, 0x300)->name, "plain");
    assert_null(module_function_at(module, 0x120));
    assert_null(module_function_at(module, 0x400));
    assert_int_equal(module_matches(module, &recorded), MODULE_SAME_BUILD);
    assert_null(module_build(module).compiler);
    module_free(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH(inlined_code_has_its_own_name_and_lines, "gcc -O0 -gdwarf-4"),
        WITH(inlined_code_has_its_own_name_and_lines, "gcc -O2 -gdwarf-5 -gz"),
        WITH(inlined_code_has_its_own_name_and_lines, "gcc -O2 -g -flto"),
        WITH(inlined_code_has_its_own_name_and_lines, "gcc -O2 -g -gsplit-dwarf"),
        WITH(inlined_code_has_its_own_name_and_lines, "clang -O2 -gdwarf-4"),
        WITH(inlined_code_has_its_own_name_and_lines,
             "clang -O2 -gdwarf-5 -ffunction-sections -Wl,--gc-sections"),
        WITH(inlined_code_has_its_own_name_and_lines,
             "arm-none-eabi-gcc -O2 -g -mthumb -nostdlib -e main -Wl,--defsym=puts=0"),
        WITH(inlined_code_has_its_own_name_and_lines, "powerpc-linux-gnu-gcc -O2 -g"),
        WITH(inlined_code_has_its_own_name_and_lines, "x86_64-w64-mingw32-gcc -O2 -g"),
        WITH(inlined_code_has_its_own_name_and_lines, "i686-w64-mingw32-gcc -O2 -g"),
        cmocka_unit_test(dropped_code_lends_no_lines_or_names),
        WITH(clones_join_and_namesakes_do_not, "gcc -O2"),
        WITH(clones_join_and_namesakes_do_not, "gcc -O2 -g"),
        WITH(clones_join_and_namesakes_do_not, "clang -O0 -g"),
        WITH(clones_join_and_namesakes_do_not, "clang -O2 -g"),
        WITH(cpp_functions_are_as_written, "g++ -O0 -g"),
        WITH(cpp_functions_are_as_written, "g++ -O2 -g"),
        WITH(cpp_functions_are_as_written, "clang++ -O2 -g"),
        WITH(fortran_procedures_have_their_source_names, "gfortran"),
        WITH(fortran_procedures_have_their_source_names, "gfortran -g"),
        WITH(a_static_programs_library_is_not_the_users, "gcc -static -pg"),
        WITH(a_static_programs_library_is_not_the_users, "gcc -static -g"),
        WITH(line_changes_equal_a_scan_of_every_byte, "g++ -O2 -g"),
        WITH(line_changes_equal_a_scan_of_every_byte, "clang -O2 -g"),
        WITH(line_changes_equal_a_scan_of_every_byte, "x86_64-w64-mingw32-gcc -O2 -g"),
        WITH(raw_lines_agree_with_addr2line, "g++ -O0 -g"),
        WITH(raw_lines_agree_with_addr2line, "g++ -O2 -g"),
        cmocka_unit_test(a_recording_stands_in_for_the_file),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
