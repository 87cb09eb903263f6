// What the CSV and markup writers make of text that means something in their formats.
#include "analyzer/report/csv_writer.h"
#include "analyzer/util/markup.h"
#include "analyzer/util/output_file.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_written(struct output_file *file, const char *expected)
{
    fflush(file->stream);
    assert_string_equal(file->bytes, expected);
    output_file_discard(file);
}

static void no_cell_is_a_formula_or_more_than_a_cell(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"plain", "plain"},
                                           {"=1+1", "'=1+1"},
                                           {"+1", "'+1"},
                                           {"-x", "'-x"},
                                           {"@SUM(A1)", "'@SUM(A1)"},
                                           {"\t=1", "\"' =1\""},
                                           {"\r\n=1", "\"'  =1\""},
                                           {"a;=1", "\"a;'=1\""},
                                           {"\"=1", "\"'\"\"=1\""},
                                           {"a,b", "\"a,b\""},
                                           {"operator-", "operator-"},
                                           {"caf\xe9", "caf\xef\xbf\xbd"},
                                           {NULL, ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct output_file file;
        csv_put_text(cases[i][0], output_file_open(&file));
        assert_written(&file, cases[i][1]);
    }
}

static void numbers_stay_numbers(void **state)
{
    (void)state;
    struct output_file file;
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "", "0,1,2,3");
    json *row = json_object_new_array();
    json_object_array_add(row, json_real(-1.5));
    json_object_array_add(row, json_real(NAN));
    json_object_array_add(row, json_real(-0.0));
    json_object_array_add(row, json_count_if(true, UINT64_MAX));
    csv_put_row(&layout, row, output_file_open(&file));
    csv_layout_free(&layout);
    assert_written(&file, "-1.5,,0,18446744073709551615\n");
}

static void markup_is_well_formed_xml(void **state)
{
    (void)state;
    struct output_file file;
    markup_put(output_file_open(&file), "</a b='\"'>&lt;\n\x1b\xef\xbf\xbe");
    assert_written(&file, "&lt;/a b=&#39;&quot;&#39;&gt;&amp;lt;\n\xef\xbf\xbd\xef\xbf\xbd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_cell_is_a_formula_or_more_than_a_cell),
        cmocka_unit_test(numbers_stay_numbers),
        cmocka_unit_test(markup_is_well_formed_xml),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
