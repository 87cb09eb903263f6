#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/labels.h"
#include "analyzer/symbols/rust.h"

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
        assert_result(name_origin(clones[i]), "f");
    static const char *const others[] = {
        "_GLOBAL__sub_I_grid.cpp", "main.partial", ".omp_outlined.", ".5", "f.", ""};
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        assert_result(name_origin(others[i]), others[i]);
}

static void derived_symbols_lead_to_their_function(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *origin;
        enum name_role role;
        enum name_layer layer;
    } cases[] = {
        {"_ZThn8_N6Circle5printEv", "_ZN6Circle5printEv", NAME_WHOLE, LAYER_THUNK},
        {"_ZTv0_n32_N6ReaderD0Ev", "_ZN6ReaderD0Ev", NAME_WHOLE, LAYER_DELETING_THUNK},
        {"_ZTch0_v0_n24_N1A4selfEv", "_ZN1A4selfEv", NAME_WHOLE, LAYER_RESULT_THUNK},
        {"_ZN1AD2Ev.part.0", "_ZN1AD2Ev", NAME_REST, LAYER_BASE},
        {"_ZN3C1D2goEv", "_ZN3C1D2goEv", NAME_WHOLE, LAYER_NONE},
        {"_Z3genPZ3geniE13_Z3geni.Frame.actor.cold", "_Z3geni", NAME_PART, LAYER_NONE},
        {"_Z3geni.resume", "_Z3geni", NAME_PART, LAYER_NONE},
        {"master.0.integrate_.part.0", "integrate_", NAME_PART, LAYER_NONE},
        {"dot.avx2", "dot", NAME_WHOLE, LAYER_NONE},
        {".mcount", ".mcount", NAME_HOOK, LAYER_NONE},
        {"__mcount@plt", "__mcount@plt", NAME_HOOK, LAYER_NONE},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_result(name_origin(cases[i].symbol), cases[i].origin);
        assert_int_equal(name_role(cases[i].symbol), cases[i].role);
        assert_int_equal(name_layer(cases[i].symbol), cases[i].layer);
    }
}

static void the_stubs_of_each_linker_are_known(void **state)
{
    (void)state;
    static const char *const stubs[] = {"puts$plt",
                                        "puts$pltgot",
                                        "puts$thunk",
                                        "__puts_veneer",
                                        "__puts_from_thumb",
                                        "__AArch64ADRPThunk_puts",
                                        "00008000.got2.plt_pic32.puts"};
    for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
        assert_result(stub_name(stubs[i]), "puts@plt");
    assert_null(stub_name("paint_veneer"));
}

static void rust_names_keep_their_type(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *name;
        bool is_standard;
    } cases[] = {
        {"_ZN46_$LT$r..Grid$u20$as$u20$core..clone..Clone$GT$5clone17h11a48f59eb41b7e4E.llvm.7",
         "r::Grid::clone", false},
        {"_ZN1r5count28_$u7b$$u7b$closure$u7d$$u7d$17he979eedd7b417a4aE", "r::count::{closure}", false},
        {"_RINvMNtNtCsgEmfK2I1SDS_4core3fmt2rtNtB3_8Argument11new_displayNtCs6GmmlP4bgsG_1r4GridEB10_",
         "core::fmt::rt::Argument::new_display<r::Grid>", true},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_FREE char *origin = name_origin(cases[i].symbol);
        assert_result(name_short(cases[i].symbol, NAME_C), cases[i].name);
        assert_int_equal(rust_is_standard(origin), cases[i].is_standard);
    }
    assert_result(rust_respell("a::<impl b::Step for a::Mesh<T>>::run"), "a::Mesh<T>::run(as b::Step)");
}

static void labels_show_only_what_differs(void **state)
{
    (void)state;
    static const char *const pairs[][4] = {
        {"f(int, char)", "f(int)", "f(..., char)", "f(...)"},
        {"f()", "f(int)", "f()", "f(int)"},
        {"A<std::pair<int, B> >::get(int)", "A<std::pair<int, C> >::get(long)", "A<std::pair<..., B>>::get",
         "A<std::pair<..., C>>::get"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#2}::operator()(int) const",
         "main::{lambda#1}", "main::{lambda#2}"},
        {"run<main::$_0>(int)", "run<main::$_1>(int)", "run<main::{lambda#1}>", "run<main::{lambda#2}>"},
        {"call(void (*)(int))", "call(void (*)(char))", "call(void (*)(int))", "call(void (*)(char))"},
        {"operator<<(A&, B const&)", "operator<<(A&, C const&)", "operator<<(..., B const&)",
         "operator<<(..., C const&)"},
        {"same<int>(int)", "same<int>(int)", "same<int>", "same<int>"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        char *labels[2];
        labels_tell_apart(pairs[i], 2, labels);
        assert_result(labels[0], pairs[i][2]);
        assert_result(labels[1], pairs[i][3]);
    }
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
        assert_result(name_short(names[i][0], NAME_C), names[i][1]);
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
        char *labels[2];
        labels_tell_apart((const char *[]){text, name}, 2, labels);
        free(labels[0]);
        free(labels[1]);
        free(rust_respell(text));
    }
}

static void fortran_names_are_plain(void **state)
{
    (void)state;
    assert_result(name_short("__solver_MOD_relax._omp_fn.0", NAME_C), "relax");
    assert_result(name_short("MAIN__", NAME_C), "MAIN");
    assert_result(name_short("dgemm_", NAME_FORTRAN), "dgemm");
    assert_result(name_short("member_", NAME_C), "member_");
    assert_result(name_short("", NAME_FORTRAN), "");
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
        cmocka_unit_test(derived_symbols_lead_to_their_function),
        cmocka_unit_test(the_stubs_of_each_linker_are_known),
        cmocka_unit_test(rust_names_keep_their_type),
        cmocka_unit_test(labels_show_only_what_differs),
        cmocka_unit_test(cpp_names_are_short),
        cmocka_unit_test(shortening_never_lengthens_unbalanced_text),
        cmocka_unit_test(fortran_names_are_plain),
        cmocka_unit_test(system_code_is_told_from_the_users),
        cmocka_unit_test(a_source_file_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
