#include "analyzer/grade/expectation.h"
#include "analyzer/grade/near.h"
#include "analyzer/profile/metric.h"
#include "analyzer/util/text.h"

#include <ctype.h>
#include <stdarg.h>

struct parser {
    const char *origin, *text, *at;
    size_t line;
    int depth;
    bool in_baseline;
    const char *size_at; // A number with a unit of bytes, or NULL.
    bool measures_bytes;
    struct formula *formula;
    struct error *err;
};

// What a part of a formula is, whatever its value.
struct shape {
    int seconds;     // The power of its unit: 1 for a time, 0 for a count or a ratio.
    int counts;      // The same for counts: 1 for a count, 0 for a ratio of two.
    bool is_percent; // Made of percentages, and perhaps of plain factors.
    bool is_measured;
};

enum names { NO_NAME, OPTIONAL_NAME, ONE_NAME, NAME_OR_ARC };

static const struct measure_spec {
    const char *word;
    enum names names;
    struct shape shape;
} measure_specs[] = {
    [MEASURE_CALLS] = {"calls", NAME_OR_ARC, {.counts = 1}},
    [MEASURE_SELF] = {"self", ONE_NAME, {.seconds = 1, .is_measured = true}},
    [MEASURE_OWN] = {"own", ONE_NAME, {.seconds = 1, .is_measured = true}},
    [MEASURE_TOTAL] = {"total", ONE_NAME, {.seconds = 1, .is_measured = true}},
    [MEASURE_WHOLE] = {"cpu", NO_NAME, {.seconds = 1, .is_measured = true}},
    [MEASURE_ELAPSED] = {"elapsed", NO_NAME, {.seconds = 1, .is_measured = true}},
    [MEASURE_THREADS] = {"threads", NO_NAME, {0}},
    [MEASURE_BUSY_THREADS] = {"busy_threads", NO_NAME, {0}},
    [MEASURE_RESIDENT] = {"peak_resident", NO_NAME, {0}},
    [MEASURE_SPEEDUP] = {"speedup", OPTIONAL_NAME, {.is_measured = true}},
    [MEASURE_LOCK_WAIT] = {"lock_wait", OPTIONAL_NAME, {.seconds = 1, .is_measured = true}},
};

static const char digits[] = "0123456789";
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
static const char letters[] = LETTERS, word_characters[] = LETTERS "0123456789";

PRINTF_LIKE(3, 4) static bool mistake(const struct parser *parser, const char *at, const char *format, ...)
{
    enum { SHOWN_BEFORE = 60, SHOWN = 90 };
    va_list values;
    va_start(values, format);
    AUTO_FREE char *cause = xvasprintf(format, values);
    va_end(values);

    const char *shown = parser->text;
    int column = 0, mark = 0;
    for (const char *byte = at; byte-- > parser->text;) {
        if ((*byte & 0xc0) == 0x80 || ++column > SHOWN_BEFORE)
            continue;
        shown = byte;
        mark = column;
    }
    AUTO_FREE char *part = xstrndup(shown, SHOWN);
    AUTO_FREE char *printable = text_clean(part);
    return error_set(parser->err, "%s:%zu:%d: %s\n    %s\n    %*s^", parser->origin, parser->line, column + 1,
                     cause, printable, mark, "");
}

static bool skip(struct parser *parser, const char *text)
{
    size_t length = strlen(text);
    bool found = strncmp(parser->at, text, length) == 0;
    parser->at += found ? length : 0;
    return found;
}

static const char *skip_spaces(struct parser *parser)
{
    // Text pasted from a web page has no-break spaces.
    while (skip(parser, " ") || skip(parser, "\t") || skip(parser, "\xc2\xa0"))
        continue;
    return parser->at;
}

static bool take(struct parser *parser, const char *text)
{
    skip_spaces(parser);
    return skip(parser, text);
}

static char *trimmed(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    AUTO_FREE char *text = xstrndup(start, end - start);
    return text_clean(text);
}

// 12, 0.5, 1e6, or 240,000 as reports print it.
static bool read_number(struct parser *parser, long double *out)
{
    const char *start = skip_spaces(parser), *end = start + strspn(start, digits);
    if (end == start && !(*end == '.' && isdigit((unsigned char)end[1])))
        return mistake(parser, start, "expected a number");
    bool may_group = end - start <= 3 && *start != '0';
    while (may_group && *end == ',' && strspn(end + 1, digits) == 3)
        end += 4;
    if (*end == ',' && isdigit((unsigned char)end[1]))
        return mistake(parser, end,
                       "a comma only groups thousands; write a fraction with a point, as in 0.5");
    if (*end == '.')
        end += 1 + strspn(end + 1, digits);
    const char *exponent =
        tolower((unsigned char)*end) == 'e' ? end + 1 + (end[1] == '+' || end[1] == '-') : "";
    if (isdigit((unsigned char)*exponent))
        end = exponent + strspn(exponent, digits);

    AUTO_FREE char *plain = xcalloc(end - start + 1, 1);
    for (size_t length = 0; parser->at < end; parser->at++)
        if (*parser->at != ',')
            plain[length++] = *parser->at;
    *out = strtold(plain, NULL);
    return *out <= 1e100L || mistake(parser, start, "this number is too large");
}

static bool parse_number(struct parser *parser, struct shape *shape)
{
    static const struct {
        const char *word;
        double times, over;
        struct shape shape;
    } units[] = {
        {"%", 1, 100, {.is_percent = true}},
        {"s", 1e9, 1, {.seconds = 1}},
        {"ms", 1e6, 1, {.seconds = 1}},
        {"us", 1e3, 1, {.seconds = 1}},
        {"ns", 1, 1, {.seconds = 1}},
        {"x", 1, 1, {0}},
        {"B", 1, 1, {0}},
        {"kB", 1e3, 1, {0}},
        {"KB", 1e3, 1, {0}},
        {"MB", 1e6, 1, {0}},
        {"GB", 1e9, 1, {0}},
        {"KiB", 0x1p10, 1, {0}},
        {"MiB", 0x1p20, 1, {0}},
        {"GiB", 0x1p30, 1, {0}},
        {"", 1, 1, {0}},
    };
    long double number = 0;
    if (!read_number(parser, &number))
        return false;
    const char *word = skip_spaces(parser);
    size_t length = *word == '%' ? 1 : strspn(word, letters);
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (strlen(units[i].word) != length || !skip(parser, units[i].word))
            continue;
        *shape = units[i].shape;
        parser->size_at = ends_with(units[i].word, "B") ? word : parser->size_at;
        ARRAY_PUSH(parser->formula->steps,
                   (struct step){STEP_NUMBER, .number = number * units[i].times / units[i].over,
                                 .is_time = shape->seconds});
        return true;
    }
    return mistake(parser, word, "\"%.*s\" is not a unit; use s, ms, us, ns, kB, MB, GB or %%",
                   (int)MIN(length, 40), word);
}

static bool follows_operator(const char *start, const char *at)
{
    const ptrdiff_t length = strlen("operator");
    return at - start >= length && strncmp(at - length, "operator", length) == 0 &&
           (at - start == length || !(isalnum((unsigned char)at[-length - 1]) || at[-length - 1] == '_'));
}

// A name runs to an arrow or to the bracket that closes the measure, so that it can hold whatever C++ allows.
static bool read_name(struct parser *parser, const char *opening, char **out)
{
    const char *start = skip_spaces(parser), *end = start;
    for (int depth = 0; *end; end++) {
        bool is_arrow = end[0] == '-' && end[1] == '>' && !follows_operator(start, end);
        if (depth == 0 && (*end == ')' || is_arrow))
            break;
        depth += (*end == '(') - (*end == ')');
    }
    if (!*end)
        return mistake(parser, opening, "this ( is never closed");
    parser->at = end;
    *out = trimmed(start, end);
    return **out || mistake(parser, start, "expected the name of a function");
}

static bool parse_names(struct parser *parser, const struct measure_spec *spec, struct measure *measure)
{
    const char *opening = skip_spaces(parser);
    if (!skip(parser, "("))
        return spec->names <= OPTIONAL_NAME ||
               mistake(parser, opening, "%s needs a function, as in %s(main)", spec->word, spec->word);
    if (spec->names == NO_NAME)
        return mistake(parser, opening, "%s is of the whole run and takes no function", spec->word);
    if (!read_name(parser, opening, &measure->function))
        return false;
    if (spec->names == NAME_OR_ARC && skip(parser, "->")) {
        measure->caller = measure->function;
        measure->function = NULL;
        if (!read_name(parser, opening, &measure->function))
            return false;
    }
    return skip(parser, ")") ||
           mistake(parser, parser->at, "expected ); only calls takes an arrow, and only one: calls(a -> b)");
}

// Expectations spell a metric with _ for -. The caller frees the result.
static char *respelled(const char *name, char from, char to)
{
    char *copy = xstrdup(name);
    for (char *at = copy; (at = strchr(at, from));)
        *at = to;
    return copy;
}

// NAME, own_NAME and self_NAME. Returns the metric's name for the caller to free, known or not.
static char *split_metric(const char *word, enum measure_kind *kind)
{
    for (*kind = MEASURE_SELF; *kind <= MEASURE_TOTAL; ++*kind) {
        size_t length = strlen(measure_specs[*kind].word);
        if (starts_with(word, measure_specs[*kind].word) && word[length] == '_')
            return respelled(word + length + 1, '_', '-');
    }
    *kind = MEASURE_WHOLE;
    return respelled(word, '_', '-');
}

static bool unknown_measure(const struct parser *parser, const char *word, const char *at)
{
    const char *nearest = near_distance(word, "baseline") != NEAR_FAR ? "baseline" : NULL;
    for (size_t i = 0; i < ARRAY_SIZE(measure_specs) && !nearest; i++)
        if (near_distance(word, measure_specs[i].word) != NEAR_FAR)
            nearest = measure_specs[i].word;
    enum measure_kind kind;
    AUTO_FREE char *typed = split_metric(word, &kind);
    AUTO_FREE char *suggestion = NULL;
    int least = nearest && kind == MEASURE_WHOLE ? near_distance(word, nearest) : NEAR_FAR;
    const char *name;
    for (size_t i = 0; (name = metric_known_name(i)); i++)
        if (near_distance(typed, name) < least) {
            least = near_distance(typed, name);
            AUTO_FREE char *spelled = respelled(name, '-', '_');
            free(suggestion);
            nearest = suggestion = xasprintf("%.*s%s", (int)(strlen(word) - strlen(typed)), word, spelled);
        }
    if (nearest)
        return mistake(parser, at, "\"%.40s\" is not a measure; did you mean %s?", word, nearest);
    return mistake(
        parser, at,
        "\"%.40s\" is not a measure; use calls, self, own, total, cpu, elapsed, lock_wait, threads, speedup "
        "or an event, such as page_faults",
        word);
}

// Takes over the measure's event.
static bool add_measure(struct parser *parser, const struct measure_spec *spec, struct measure measure,
                        struct shape *shape)
{
    measure.of_baseline = parser->in_baseline;
    bool ok = parse_names(parser, spec, &measure);
    if (measure.kind == MEASURE_WHOLE && measure.function)
        measure.kind = MEASURE_TOTAL;
    ARRAY_PUSH(parser->formula->steps, (struct step){STEP_MEASURE, .measure = measure});
    parser->formula->has_measure = true;
    *shape = spec->shape;
    return ok;
}

static bool parse_metric(struct parser *parser, const char *word, const char *start, struct shape *shape)
{
    enum measure_kind kind;
    AUTO_FREE char *name = split_metric(word, &kind);
    if (!metric_is_known(name))
        return unknown_measure(parser, word, start);
    bool is_time = metric_named(name).unit == METRIC_NS;
    parser->measures_bytes |= metric_named(name).unit == METRIC_BYTES;
    struct measure_spec spec = {word,
                                kind == MEASURE_WHOLE ? OPTIONAL_NAME : ONE_NAME,
                                {.seconds = is_time, .counts = !is_time, .is_measured = is_time}};
    return add_measure(parser, &spec, (struct measure){kind, .event = xstrdup(name)}, shape);
}

static bool parse_sum(struct parser *parser, struct shape *shape);

static bool parse_group(struct parser *parser, struct shape *shape)
{
    enum { DEEPEST = 32 };
    const char *opening = skip_spaces(parser);
    if (!skip(parser, "("))
        return mistake(parser, opening, "expected (, as in baseline(calls(main))");
    if (++parser->depth > DEEPEST)
        return mistake(parser, opening, "more than %d brackets are open", DEEPEST);
    if (!parse_sum(parser, shape))
        return false;
    parser->depth--;
    return take(parser, ")") || mistake(parser, parser->at, "expected )");
}

static bool parse_measure(struct parser *parser, struct shape *shape)
{
    const char *start = parser->at;
    AUTO_FREE char *word = xstrndup(start, strspn(start, word_characters));
    parser->at += strlen(word);
    bool is_baseline = strcmp(word, "baseline") == 0;
    if (is_baseline || strcmp(word, "speedup") == 0) {
        if (parser->in_baseline)
            return mistake(parser, start, "the baseline has no %s of its own", word);
        parser->formula->needs_baseline = true;
    }
    if (is_baseline) {
        parser->in_baseline = true;
        bool ok = parse_group(parser, shape);
        parser->in_baseline = false;
        return ok;
    }
    parser->measures_bytes |= strcmp(word, measure_specs[MEASURE_RESIDENT].word) == 0;
    for (enum measure_kind kind = 0; kind < ARRAY_SIZE(measure_specs); kind++)
        if (strcmp(word, measure_specs[kind].word) == 0)
            return add_measure(parser, &measure_specs[kind], (struct measure){.kind = kind}, shape);
    return parse_metric(parser, word, start, shape);
}

static bool parse_factor(struct parser *parser, struct shape *shape)
{
    char next = *skip_spaces(parser);
    if (next == '(')
        return parse_group(parser, shape);
    if (isdigit((unsigned char)next) || next == '.')
        return parse_number(parser, shape);
    if (next && strchr(letters, next))
        return parse_measure(parser, shape);
    return mistake(parser, parser->at, "expected a number, or a measure such as calls(main)");
}

static bool parse_product(struct parser *parser, struct shape *shape)
{
    if (!parse_factor(parser, shape))
        return false;
    for (bool times; (times = take(parser, "*")) || take(parser, "/");) {
        struct shape right = {0};
        if (!parse_factor(parser, &right))
            return false;
        shape->seconds += times ? right.seconds : -right.seconds;
        shape->counts += times ? right.counts : -right.counts;
        shape->is_percent |= right.is_percent;
        shape->is_measured |= right.is_measured;
        ARRAY_PUSH(parser->formula->steps, (struct step){.kind = times ? STEP_MULTIPLY : STEP_DIVIDE});
    }
    return true;
}

static bool parse_sum(struct parser *parser, struct shape *shape)
{
    if (!parse_product(parser, shape))
        return false;
    for (bool plus; (plus = take(parser, "+")) || take(parser, "-");) {
        const char *sign = parser->at - 1;
        struct shape right = {0};
        if (!parse_product(parser, &right))
            return false;
        if (right.seconds != shape->seconds)
            return mistake(parser, sign, "a time stands on only one side of this %c", *sign);
        shape->is_percent &= right.is_percent;
        shape->is_measured |= right.is_measured;
        ARRAY_PUSH(parser->formula->steps, (struct step){.kind = plus ? STEP_ADD : STEP_SUBTRACT});
    }
    return true;
}

static bool parse_formula(struct parser *parser, struct formula *formula, struct shape *shape)
{
    const char *start = skip_spaces(parser);
    parser->formula = formula;
    if (!parse_sum(parser, shape))
        return false;
    if (shape->seconds != 0 && shape->seconds != 1)
        return mistake(parser, start, "this is neither a time nor a plain number");
    formula->text = trimmed(start, parser->at);
    shape->is_percent &= !formula->has_measure && !shape->seconds;
    formula->unit = shape->seconds ? UNIT_NS : shape->is_percent ? UNIT_SHARE : UNIT_NUMBER;
    return true;
}

// Beside a percentage, functions' times are their shares. False if something else in it is a time.
static bool turn_into_shares(struct formula *formula)
{
    formula->unit = UNIT_SHARE;
    ARRAY_EACH (step, formula->steps) {
        if (step->is_time)
            return false;
        if (step->kind != STEP_MEASURE)
            continue;
        if (step->measure.kind == MEASURE_WHOLE || step->measure.kind == MEASURE_ELAPSED)
            return false;
        step->measure.as_share = measure_specs[step->measure.kind].shape.seconds;
    }
    return true;
}

// Whether it is a count that is made of nothing but functions' events, and so can be a share too.
static bool is_part_of_event(const struct formula *formula, struct shape shape)
{
    ARRAY_EACH (step, formula->steps)
        if (step->kind == STEP_MEASURE && !(step->measure.event && step->measure.function))
            return false;
    return shape.counts == 1;
}

static bool agree_on_unit(const struct parser *parser, struct expectation *expectation,
                          const struct shape shapes[2], const char *at)
{
    struct formula *left = &expectation->left, *right = &expectation->right;
    if (left->unit == right->unit)
        return true;
    if (left->unit != UNIT_NS && right->unit != UNIT_NS) {
        struct formula *number = left->unit == UNIT_NUMBER ? left : right;
        if (is_part_of_event(number, shapes[number == right]))
            return turn_into_shares(number);
        if (left->steps.count + right->steps.count == 2)
            return mistake(parser, at, "a percentage is for a function's time or events, or for a ratio");
        left->unit = right->unit = UNIT_SHARE;
        return true;
    }
    struct formula *time = left->unit == UNIT_NS ? left : right, *other = time == left ? right : left;
    if (other->unit == UNIT_SHARE)
        return turn_into_shares(time) ||
               mistake(parser, at, "only self, own and total have shares; give a time, such as 0.2s");
    return mistake(parser, at,
                   other->has_measure ? "a time stands on only one side of the comparison"
                                      : "this number needs a unit, as in 0.2s or 20%%");
}

static bool parse_comparison(struct parser *parser, enum comparison *out)
{
    static const struct {
        const char *sign;
        enum comparison comparison;
    } signs[] = {{"<=", IS_AT_MOST}, {">=", IS_AT_LEAST}, {"==", IS_EQUAL},
                 {"!=", IS_UNEQUAL}, {"<", IS_LESS},      {">", IS_GREATER}};
    for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
        if (take(parser, signs[i].sign)) {
            *out = signs[i].comparison;
            return true;
        }
    return mistake(parser, parser->at, "expected a comparison: <, <=, ==, !=, >= or >");
}

static bool parse_points(struct parser *parser, double *out)
{
    enum { MOST_POINTS = 1000000 };
    long double points = 1;
    if (take(parser, "[")) {
        const char *start = parser->at;
        if (!read_number(parser, &points))
            return false;
        if (points > MOST_POINTS)
            return mistake(parser, start, "an expectation is worth at most a million points");
        if (!take(parser, "]"))
            return mistake(parser, parser->at, "expected ] after the points, as in [2]");
    }
    *out = (double)points;
    return true;
}

static bool parse_expectation(struct parser *parser, struct expectation *out)
{
    struct shape left = {0}, right = {0};
    if (!parse_points(parser, &out->points))
        return false;
    const char *start = skip_spaces(parser);
    if (!parse_formula(parser, &out->left, &left))
        return false;
    const char *sign = skip_spaces(parser);
    if (!parse_comparison(parser, &out->comparison))
        return false;
    const char *second = skip_spaces(parser);
    if (!parse_formula(parser, &out->right, &right))
        return false;
    const char *end = skip_spaces(parser);
    if (*end && *end != '#')
        return mistake(parser, end, "expected the end of the line; give each expectation a line of its own");
    if (!out->left.has_measure && !out->right.has_measure)
        return mistake(parser, start, "this measures nothing, so no program could change the result");
    if ((out->comparison == IS_EQUAL || out->comparison == IS_UNEQUAL) &&
        (left.is_measured || right.is_measured))
        return mistake(parser, sign, "a measured time is never exact; compare it with < or >");
    if (parser->size_at && !parser->measures_bytes)
        return mistake(parser, parser->size_at, "nothing here is measured in bytes; write a plain number");
    out->text = trimmed(start, end);
    if (*end && end[1 + strspn(end + 1, " \t")])
        out->title = trimmed(end + 1, strchr(end, 0));
    return agree_on_unit(parser, out, (struct shape[]){left, right},
                         out->right.has_measure && !out->left.has_measure ? start : second);
}

// A line break in an argument would hide all that follows it in a comment.
static bool check_line(const struct parser *parser)
{
    const char *line_end = strpbrk(parser->text, "\r\n");
    if (line_end)
        return mistake(parser, line_end, "a line break within an argument; give each line as its own");
    return strnlen(parser->text, EXPECTATION_MOST_BYTES + 1) <= EXPECTATION_MOST_BYTES ||
           mistake(parser, parser->text, "the line is longer than %d bytes", EXPECTATION_MOST_BYTES);
}

static void expectation_free(struct expectation *expectation)
{
    free(expectation->text);
    free(expectation->title);
    formula_free(&expectation->left);
    formula_free(&expectation->right);
}

bool expectations_add(expectation_list *list, const char *origin, size_t line, const char *text,
                      struct error *err)
{
    struct parser parser = {.origin = origin, .text = text, .at = text, .line = line, .err = err};
    if (!check_line(&parser))
        return false;
    if (!*skip_spaces(&parser) || *parser.at == '#')
        return true;
    if (list->count == EXPECTATION_MOST)
        return mistake(&parser, text, "there are more than %d expectations", EXPECTATION_MOST);
    struct expectation expectation = {0};
    if (!parse_expectation(&parser, &expectation)) {
        expectation_free(&expectation);
        return false;
    }
    ARRAY_PUSH(*list, expectation);
    return true;
}

bool expectations_read(expectation_list *list, const char *path, struct error *err)
{
    __attribute__((cleanup(text_file_free))) struct text_file file = {0};
    if (!text_file_read(path, &file, err))
        return false;
    size_t before = list->count;
    for (size_t i = 0; i < file.count; i++)
        if (!expectations_add(list, path, i + 1, file.lines[i], err))
            return false;
    return list->count > before ||
           error_set(err, "%s holds no expectation; write one a line, such as: calls(main) == 1", path);
}

void expectations_free(expectation_list *list)
{
    ARRAY_EACH (expectation, *list)
        expectation_free(expectation);
    free(list->items);
    *list = (expectation_list){0};
}

bool formula_parse(const char *origin, const char *text, struct formula *out, struct error *err)
{
    struct parser parser = {.origin = origin, .text = text, .at = text, .line = 1, .err = err};
    struct shape shape = {0};
    *out = (struct formula){0};
    return check_line(&parser) && parse_formula(&parser, out, &shape) &&
           (!*skip_spaces(&parser) || mistake(&parser, parser.at, "expected the end of the formula"));
}

void formula_free(struct formula *formula)
{
    ARRAY_EACH (step, formula->steps) {
        free(step->measure.function);
        free(step->measure.caller);
        free(step->measure.event);
    }
    free(formula->steps.items);
    free(formula->text);
    *formula = (struct formula){0};
}
