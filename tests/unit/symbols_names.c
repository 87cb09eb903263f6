#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/names.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_result(char *result, const char *expected)
{
    assert_string_equal(result, expected);
    free(result);
}

static void clones_get_their_source_name(void **state)
{
    (void)state;
    static const char *const clones[] = {"f.isra.0",
                                         "f.part.12",
                                         "f.cold",
                                         "f.constprop.0.isra.0",
                                         "f._omp_fn.3",
                                         "f.lto_priv.0",
                                         "f.llvm.1234567890",
                                         "f.omp_outlined",
                                         "f.omp_outlined_debug__.2",
                                         "f.0",
                                         "f.__uniq.77.cold.1",
                                         "f"};
    for (size_t i = 0; i < ARRAY_SIZE(clones); i++)
        assert_result(name_without_clone_suffix(clones[i]), "f");
    static const char *const others[] = {
        "_GLOBAL__sub_I_grid.cpp", "main.partial", ".omp_outlined.", ".5", "f.", ""};
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        assert_result(name_without_clone_suffix(others[i]), others[i]);
}

static void cpp_names_are_short(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"_ZN4Grid4stepEv.cold", "Grid::step"},
        {"_ZN4GridD0Ev", "Grid::~Grid"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<>::push_back"},
        {"_Z3sumIdET_S0_S0_", "sum<double>"},
        {"_ZN4GridlsEi", "Grid::operator<<"},
        {"_ZN4GridclEii", "Grid::operator()"},
        {"_ZN4GridptEv", "Grid::operator->"},
        {"_ZNK4GridcvbEv", "Grid::operator bool"},
        {"_ZltIiEbRK3BoxIT_ES4_", "operator< <int>"},
        {"_ZNK12_GLOBAL__N_15LocalltERKS0_", "Local::operator<"},
        {"_Z4nameB5cxx11i", "name"},
        {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc", "std::basic_string<>::append"},
        {"_ZZ4mainENKUliE0_clEi", "main::{lambda}"},
        {"_ZZNK4Grid4stepEiENKUlvE_clEv", "Grid::step::{lambda}"},
        {"_ZZ4mainENKUlT_E_clIiEEDaS_", "main::{lambda}"},
        {"_ZZ4mainENK3$_0clEi", "main::{lambda}"},
        {"_ZN5TableIPFviEE3runEv", "Table<>::run"},
        {"_Znwm@plt", "operator new@plt"},
        {"_Znot_mangled", "_Znot_mangled"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_result(name_short(names[i][0], false), names[i][1]);
    assert_result(name_demangled("_ZN4Grid4stepEi@plt"), "Grid::step(int)@plt");
    assert_false(name_set_demangling_style("pascal"));
}

static void shortening_never_lengthens_unbalanced_text(void **state)
{
    (void)state;
    static const char *const pieces[] = {"<",  ">",        "(",     ")", "{", "}",
                                         "::", "operator", "[abi:", "]", "x", " const"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE char *text = xstrdup("");
        for (int i = rand_r(&seed) % 10; i > 0; i--)
            text = reconcat(text, text, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)], NULL);
        AUTO_FREE char *name = name_shorten(text);
        assert_in_range(strlen(name), 0, strlen(text) + 1); // A last "<" is closed.
    }
}

static void fortran_names_are_plain(void **state)
{
    (void)state;
    assert_result(name_short("__solver_MOD_relax._omp_fn.0", false), "relax");
    assert_result(name_short("MAIN__", false), "MAIN");
    assert_result(name_short("dgemm_", true), "dgemm");
    assert_result(name_short("member_", false), "member_");
    assert_result(name_short("", true), "");
}

static void system_code_is_told_from_the_users(void **state)
{
    (void)state;
    assert_true(path_is_system_source("/usr/include/stdlib.h"));
    assert_true(path_is_system_source("/opt/gcc/13/include/c++/13.1.0/bits/stl_tree.h"));
    assert_false(path_is_system_source("/home/student/lab/include/tree.h"));
    assert_false(path_is_system_source("/usr/src/app/main.c"));
    assert_true(path_is_system_library("/lib/x86_64-linux-gnu/libz.so.1"));
    assert_true(path_is_system_library("/opt/conda/lib/libstdc++.so.6"));
    assert_false(path_is_system_library("/home/student/lib/libcache.so"));
    assert_true(name_is_reserved("__gnu_cxx::__normal_iterator<>::base"));
    assert_false(name_is_reserved("_helper"));
    assert_false(name_is_reserved("standard::deviation"));
}

static void a_source_file_has_one_spelling(void **state)
{
    (void)state;
    assert_result(debug_full_path("/no/such/build", "../src/./a b.c"), "/no/such/src/a b.c");
    assert_result(debug_full_path("/no/such", "/other//x/../y.h"), "/other/y.h");
    assert_result(debug_full_path("./malloc", "./malloc/malloc.c"), "malloc/malloc.c");
    assert_result(debug_full_path(".", "../../x.c"), "../../x.c");
    assert_result(debug_full_path("C:/lab", "C:/lab/x.c"), "C:/lab/x.c");
    assert_result(debug_full_path(NULL, "x.c"), "x.c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones_get_their_source_name),
        cmocka_unit_test(cpp_names_are_short),
        cmocka_unit_test(shortening_never_lengthens_unbalanced_text),
        cmocka_unit_test(fortran_names_are_plain),
        cmocka_unit_test(system_code_is_told_from_the_users),
        cmocka_unit_test(a_source_file_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
