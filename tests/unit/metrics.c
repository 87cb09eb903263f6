// A metric that hprof has never heard of, put in through the readers' builder, as ARCHITECTURE.md describes.
#include "analyzer/profile/reader.h"
#include "analyzer/report/report.h"
#include "analyzer/util/output_file.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// One run for each amount, all of it in main's call of grow.
static struct profile *profile_of(enum metric_combination combination, const double *amounts, size_t count)
{
    static const struct profile_request request;
    struct builder *builder = builder_create(&request);
    uint32_t module =
        builder_module(builder, (struct profile_module){.path = "prog", .state = PROFILE_MODULE_MISSING});
    uint32_t node = 0;
    for (const char *const *name = (const char *const[]){"main", "grow", NULL}; *name; name++) {
        struct profile_function function = {.name = builder_text(builder, *name), .module = module};
        node = builder_node(builder, node, (struct frame){.function = builder_function(builder, function)});
    }
    struct metric depth = {"stack-bytes", "stack depth", .unit = METRIC_BYTES, .combination = combination,
                           .source = METRIC_COUNTED};
    for (size_t i = 0; i < count; i++) {
        builder_run(builder, (struct profile_process){.rank = -1, .program = module, .ending = GMON_EXITED});
        uint32_t metric = builder_metric(builder, depth, amounts[i]);
        if (metric != PROFILE_NONE)
            builder_charge(builder, node, metric, (struct cost){.amount = amounts[i]});
    }
    return builder_finish(builder);
}

static void assert_reported(struct profile *profile, double per_run, const char *phrase)
{
    struct view *view = view_create(profile, report_text_view(false, false));
    assert_string_equal(view->metric->name, "stack-bytes");
    assert_true(metric_per_run(view->metric, view->rows.items[0].own.amount) == per_run);
    struct output_file text;
    report_text(view, (struct report_options){0}, output_file_open(&text));
    fflush(text.stream);
    if (!strstr(text.bytes, phrase) || !strstr(text.bytes, "Flat profile, by stack depth"))
        fail_msg("no \"%s\" in:\n%s", phrase, text.bytes);
    output_file_discard(&text);
    view_free(view);
    profile_free(profile);
}

static void runs_add_up_and_are_averaged(void **state)
{
    (void)state;
    assert_reported(profile_of(METRIC_SUM, (double[]){2e6, 7e6, 3e6}, 3), 4e6,
                    "grow has the most stack depth: 100% of 12 MB");
}

static void of_a_peak_the_greatest_stands_for_all(void **state)
{
    (void)state;
    assert_reported(profile_of(METRIC_MAX, (double[]){2e6, 7e6, 3e6}, 3), 7e6, "100% of 7 MB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_add_up_and_are_averaged),
        cmocka_unit_test(of_a_peak_the_greatest_stands_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
