// The verdicts of `hprof check`, for people, scripts, Gradescope and CI servers.
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/grades.h"
#include "analyzer/report/readings.h"
#include "analyzer/util/markup.h"
#include "analyzer/util/terminal.h"

#include <math.h>

static const char noise_advice[] =
    "too noisy to tell: record more with hprof run --repeat, or use a larger input";

static char *describe_reading(struct reading reading, enum unit unit)
{
    struct word value = word_value(reading.value, unit), low = word_value(reading.low, unit);
    if (reading.low == reading.high)
        return xstrdup(value.text);
    if (isinf(reading.high) && reading.high > 0 && isfinite(reading.low))
        return xasprintf("at least %s", low.text);
    return xasprintf("%s (%s to %s)", value.text, low.text, word_value(reading.high, unit).text);
}

// What the sides that are not plain numbers came to. Empty if that is unknown.
static char *describe_values(const struct judgement *judgement)
{
    const struct expectation *expectation = judgement->expectation;
    if (isnan(judgement->left.value) || isnan(judgement->right.value))
        return xstrdup("");
    AUTO_FREE char *left = describe_reading(judgement->left, expectation->left.unit);
    AUTO_FREE char *right = describe_reading(judgement->right, expectation->right.unit);
    bool is_swapped = !expectation->left.has_measure;
    const struct formula *other = is_swapped ? &expectation->left : &expectation->right;
    return concat("is ", is_swapped ? right : left,
                  other->steps.count > 1 || other->has_measure ? ", against " : NULL,
                  is_swapped ? left : right, NULL);
}

char *describe_judgement(const struct judgement *judgement)
{
    const struct expectation *expectation = judgement->expectation;
    AUTO_FREE char *values = describe_values(judgement);
    const char *why = judgement->verdict == VERDICT_NOISY ? noise_advice : judgement->error;
    if (!*values)
        return xstrdup(why);
    return concat(expectation->left.has_measure ? expectation->left.text : expectation->right.text, " ",
                  values, why ? "; " : NULL, why, NULL);
}

static char *summary_of(const struct check *check)
{
    static const char *const endings[VERDICT_COUNT] = {NULL, "too noisy to tell", "failed",
                                                       "could not be judged"};
    size_t count = check->judgements.count;
    char *text = xasprintf("%zu of %zu passed", check->counts[VERDICT_PASSED], count);
    for (enum verdict verdict = VERDICT_NOISY; verdict < VERDICT_COUNT; verdict++)
        if (check->counts[verdict])
            text = reconcat(text, text, ", ", word_count(check->counts[verdict]).text, " ", endings[verdict],
                            NULL);
    bool has_points = false;
    ARRAY_EACH (judgement, check->judgements)
        has_points |= judgement->expectation->points != 1;
    AUTO_FREE char *points = xasprintf("; %.10g of %.10g points", check->score, check->most_score);
    AUTO_FREE char *runs = xasprintf(" Figures are per run, over %s runs.", word_count(check->runs).text);
    return reconcat(text, text, has_points ? points : "", ".", check->runs > 1 ? runs : "", NULL);
}

static void put_judgement(const struct judgement *judgement, int width, bool with_error, FILE *out)
{
    static const struct {
        const char *word;
        enum terminal_style style;
    } marks[VERDICT_COUNT] = {
        {"pass", STYLE_GREEN}, {"NOISY", STYLE_YELLOW}, {"FAIL", STYLE_RED}, {"ERROR", STYLE_RED}};
    static const char indent[] = "       ";
    const struct expectation *expectation = judgement->expectation;
    struct terminal terminal = terminal_of(out);
    AUTO_FREE char *values = describe_values(judgement);
    fprintf(out, "%s%-5s%s  %s", terminal_style(terminal, marks[judgement->verdict].style),
            marks[judgement->verdict].word, terminal_style(terminal, STYLE_PLAIN), expectation->text);
    int used = words_width(expectation->text), gap = MAX(width - used, 0) + 2;
    if (*values && (int)strlen(indent) + used + gap + words_width(values) <= REPORT_WIDTH)
        fprintf(out, "%*s%s", gap, "", values);
    else if (*values)
        fprintf(out, "\n%s  %s", indent, values);
    fputc('\n', out);
    if (expectation->title && judgement->verdict != VERDICT_PASSED)
        words_put_wrapped(out, "       # ", expectation->title);
    if (with_error && judgement->error)
        words_put_wrapped(out, indent, judgement->error);
}

void report_check_text(const struct check *check, FILE *out)
{
    enum { WIDEST = 52 };
    int width = 0;
    ARRAY_EACH (judgement, check->judgements)
        if (words_width(judgement->expectation->text) <= WIDEST)
            width = MAX(width, words_width(judgement->expectation->text));
    ARRAY_EACH (judgement, check->judgements)
        put_judgement(judgement, width, !check->problem, out);
    if (check->problem)
        words_put_wrapped(out, "", check->problem);
    AUTO_FREE char *summary = summary_of(check);
    words_put_wrapped(out, "", summary);
    if (check->counts[VERDICT_NOISY])
        fputs("To narrow the 95% ranges, record more runs with hprof run --repeat, or use a larger input.\n",
              out);
    ARRAY_EACH (note, check->notes)
        words_put_wrapped(out, "Note: ", *note);
}

void report_check_json(const struct check *check, FILE *out)
{
    json_begin(out);
    json_put_field("verdict", json_text(verdict_name(check->verdict)), out);
    json_put_field("score", json_real(check->score), out);
    json_put_field("max_score", json_real(check->most_score), out);
    json_put_field("runs", json_count_if(check->runs, check->runs), out);
    json_put_field("problem", json_text(check->problem), out);
    json_put_field("notes", JSON_TEXTS(check->notes), out);
    json_begin_list("expectations", out);
    for (size_t i = 0; i < check->judgements.count; i++)
        json_put_item(i, json_judgement(&check->judgements.items[i]), out);
    json_end_list(check->judgements.count, out);
    json_end(out);
}

void report_check_csv(const struct check *check, FILE *out)
{
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "", "expectation,title,verdict,points,unit");
    csv_layout_add(&layout, xstrdup("left"), xstrdup("/left/value"));
    csv_layout_add_keys(&layout, "left_", "/left", "low,high");
    csv_layout_add(&layout, xstrdup("right"), xstrdup("/right/value"));
    csv_layout_add_keys(&layout, "right_", "/right", "low,high");
    csv_layout_add_keys(&layout, "", "", "error");
    csv_put_headings(&layout, out);
    ARRAY_EACH (judgement, check->judgements)
        csv_put_row(&layout, json_judgement(judgement), out);
    csv_layout_free(&layout);
}

static const char *name_of(const struct expectation *expectation)
{
    return expectation->title ? expectation->title : expectation->text;
}

static json *gradescope_test(const struct judgement *judgement)
{
    const struct expectation *expectation = judgement->expectation;
    bool passed = judgement->verdict == VERDICT_PASSED;
    AUTO_FREE char *description = describe_judgement(judgement);
    AUTO_FREE char *output = concat("Expected: ", expectation->text, "\n", description, NULL);
    json *test = json_object_new_object();
    json_add(test, "name", json_text(name_of(expectation)));
    json_add(test, "score", json_real(passed ? expectation->points : 0));
    json_add(test, "max_score", json_real(expectation->points));
    json_add(test, "status", json_text(passed ? "passed" : "failed"));
    json_add(test, "output", json_text(output));
    return test;
}

void report_check_gradescope(const struct check *check, FILE *out)
{
    char *output = check->problem ? xstrdup(check->problem) : summary_of(check);
    ARRAY_EACH (note, check->notes)
        output = reconcat(output, output, "\n", *note, NULL);
    fputs("{\n  \"score\": ", out);
    json_put(json_real(check->score), out);
    json_put_field("output", json_text(output), out);
    free(output);
    // Gradescope otherwise reads output as HTML, and names come from the student's program.
    json_put_field("output_format", json_text("text"), out);
    json_put_field("test_output_format", json_text("text"), out);
    json_put_field("test_name_format", json_text("text"), out);
    json_begin_list("tests", out);
    for (size_t i = 0; i < check->judgements.count; i++)
        json_put_item(i, gradescope_test(&check->judgements.items[i]), out);
    json_end_list(check->judgements.count, out);
    json_end(out);
}

// Too noisy is an error and not a skipped test, which servers would show as a success.
static void put_test_case(const char *name, enum verdict verdict, const char *message, FILE *out)
{
    const char *element = verdict == VERDICT_PASSED   ? "system-out"
                          : verdict == VERDICT_FAILED ? "failure"
                                                      : "error";
    fputs("    <testcase classname=\"hprof.check\" name=\"", out);
    markup_put(out, name);
    fprintf(out, "\" time=\"0\">\n      <%s", element);
    if (verdict != VERDICT_PASSED) {
        fprintf(out, " type=\"%s\" message=\"", verdict_name(verdict));
        markup_put(out, message);
        fputc('"', out);
    }
    fputc('>', out);
    markup_put(out, message);
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

void report_check_junit(const struct check *check, FILE *out)
{
    size_t tests = MAX(check->judgements.count, 1), failures = check->counts[VERDICT_FAILED];
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"hprof check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\" "
            "time=\"0\">\n",
            tests, failures, tests - failures - check->counts[VERDICT_PASSED]);
    if (!check->judgements.count)
        put_test_case("expectations", VERDICT_ERROR, check->problem, out);
    ARRAY_EACH (judgement, check->judgements) {
        AUTO_FREE char *message = describe_judgement(judgement);
        put_test_case(name_of(judgement->expectation), judgement->verdict, message, out);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
}
