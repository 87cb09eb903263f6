#include "analyzer/report/words.h"
#include "analyzer/util/text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <safe-ctype.h>
#include <stdarg.h>

struct word word_format(const char *format, ...)
{
    struct word result;
    va_list values;
    va_start(values, format);
    vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

struct word word_count(uint64_t count)
{
    struct word digits = word_format("%" PRIu64, count), result = {0};
    char *end = result.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits.text[i];
    }
    return result;
}

struct word word_plural(uint64_t count, const char *noun)
{
    const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return word_format("%s %s%s", word_count(count).text, noun, count == 1 ? "" : ending);
}

struct word word_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (ns <= 0)
        return word_format("0");
    size_t unit = 0;
    for (; unit < 3 && ns >= 999.5; unit++)
        ns /= 1000;
    int decimals = ns >= 99.95 ? 0 : ns >= 9.995 || unit < 3 ? 1 : 2;
    return word_format("%.*f %s", decimals, ns, units[unit]);
}

struct word word_bytes(double bytes)
{
    const char *prefix = "kMGTPE";
    if (bytes < 999.5)
        return word_format(bytes > 0 ? "%.3g B" : "0", bytes);
    for (bytes /= 1000; bytes >= 999.5 && prefix[1]; prefix++)
        bytes /= 1000;
    return word_format("%.3g %cB", bytes, *prefix);
}

struct word word_amount(const struct metric *metric, double amount)
{
    return metric->unit == METRIC_NS      ? word_duration(amount)
           : metric->unit == METRIC_BYTES ? word_bytes(amount)
           : amount < 9.95                ? word_format("%.2g", amount)
                                          : word_short_count(amount);
}

struct word word_mean_count(double count)
{
    if (count < 1e15 && (count >= 100 || count == round(count)))
        return word_count((uint64_t)round(count));
    return word_format(isinf(count) ? "over 1e308" : "%.3g", count);
}

static struct word word_long_duration(double ns)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"years", 365.25 * 86400}, {"days", 86400}, {"hours", 3600}, {"minutes", 60}};
    struct word word = {0};
    if (isinf(ns))
        return (struct word){"for ever"};
    for (size_t i = 0; i < ARRAY_SIZE(units) && !*word.text; i++) {
        double amount = ns / 1e9 / units[i].seconds;
        if (amount >= 99.5 && amount < 1e9)
            word = word_format("%s %s", word_count((uint64_t)round(amount)).text, units[i].name);
        else if (amount >= 2)
            word = word_format("%.2g %s", amount, units[i].name);
    }
    return *word.text ? word : word_duration(ns);
}

struct word word_mean(const struct metric *metric, double amount)
{
    return !metric || metric->unit == METRIC_COUNT ? word_mean_count(amount)
           : metric->unit == METRIC_NS             ? word_long_duration(amount)
                                                   : word_bytes(amount);
}

struct word word_metric(const struct metric *metric)
{
    return word_format("%s%s", metric->source == METRIC_SIMULATED ? "simulated " : "", metric->title);
}

struct word word_metric_noun(const struct metric *metric)
{
    return metric_is_event(metric) ? word_metric(metric) : word_format("time");
}

struct word word_column(const struct metric *metric)
{
    return word_format("%s", metric_is_event(metric) ? metric->name : metric->title);
}

struct word word_capitalised(struct word word)
{
    word.text[0] = TOUPPER(word.text[0]);
    return word;
}

struct word word_short_duration(double ns)
{
    if (isnan(ns))
        return (struct word){""};
    return ns < 99.5 ? word_format("%.*f ns", (ns < 9.95) + (ns < 0.995), ns) : word_duration(ns);
}

struct word word_short_count(double amount)
{
    if (amount < 999999.5)
        return word_count((uint64_t)(amount + 0.5));
    const char *prefix = "MGTPE";
    for (amount /= 1e6; amount >= 999.5 && prefix[1]; prefix++)
        amount /= 1000;
    return word_format("%.3g%c", amount, *prefix);
}

struct word word_unit(const struct view *view)
{
    static const char *const units[] = {"function", "line", "file", "module"};
    const struct view_narrowing *narrowing = &view->options.narrowing;
    if (narrowing->unit == VIEW_NO_CODE)
        return word_format("%s", narrowing->by_thread ? "thread" : "CPU");
    return word_format("%s", units[narrowing->unit]);
}

struct word word_percent(double percent)
{
    return word_format("%.*f%%", percent < 9.95 && percent > 0, percent);
}

struct word word_share(const struct view *view, const struct cost *part, bool is_estimate)
{
    struct word percent = word_percent(view_share(view, part));
    if (is_estimate || part->samples == 0)
        return word_format("%4s     ", percent.text);
    double margin = MAX(noise_margin_of_share(view->metric, part), 0.1);
    return word_format("%4s ±%-3.*f", percent.text, margin < 0.95, margin);
}

struct word word_total(const struct metric *metric, double amount, bool is_cut_short)
{
    return word_format("%s%s", is_cut_short ? ">" : "", word_amount(metric, amount).text);
}

struct word word_signal(uint32_t number)
{
    const char *name = number < INT_MAX ? strsigno((int)number) : NULL;
    return name && starts_with(name, "SIG") ? word_format("%s", name)
                                            : word_format("signal %" PRIu32, number);
}

struct word word_ending(const struct profile_process *process)
{
    switch (process->ending) {
    case GMON_EXITED:
        return word_format("exit %" PRIu32, process->ending_code);
    case GMON_SIGNALLED:
        return word_format("ended by %s", word_signal(process->ending_code).text);
    case GMON_EXECUTED:
        return word_format("replaced by exec");
    case GMON_DETACHED:
        return word_format("left running");
    case GMON_ENDED:
        return word_format(process->is_simulated ? "exit status unknown" : "ended while attached");
    case GMON_CLEANED_UP:
        return word_format("saved by _mcleanup");
    default:
        return word_format("still running when saved");
    }
}

int words_room(FILE *out)
{
    int width = terminal_of(out).width;
    return width ? width : REPORT_WIDTH;
}

void words_put_title(FILE *out, const char *title)
{
    struct terminal terminal = terminal_of(out);
    fprintf(out, "\n%s", terminal_style(terminal, STYLE_BOLD));
    words_put_wrapped(out, "", title);
    fputs(terminal_style(terminal, STYLE_PLAIN), out);
}

void words_put_warning(FILE *out, const char *text)
{
    struct terminal terminal = terminal_of(out);
    fputs(terminal_style(terminal, STYLE_YELLOW), out);
    words_put_wrapped(out, "Warning: ", text);
    fputs(terminal_style(terminal, STYLE_PLAIN), out);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

int words_width(const char *text)
{
    int width = 0;
    for (; *text && width < INT_MAX; text++)
        width += !continues_character(*text);
    return width;
}

static const char *skip_characters(const char *text, int count)
{
    for (; *text && (count > 0 || continues_character(*text)); text++)
        count -= !continues_character(*text);
    return text;
}

char *words_shorten(const char *text, int width, bool keep_end)
{
    enum { DOTS = 3 };
    int whole = words_width(text);
    if (whole <= width)
        return xstrdup(text);
    if (keep_end)
        return concat("...", skip_characters(text, whole - width + DOTS), NULL);
    return xasprintf("%.*s...", (int)(skip_characters(text, width - DOTS) - text), text);
}

static int put_part(FILE *out, const char *text, int width, bool keep_end)
{
    enum { LEAST = 12 };
    AUTO_FREE char *part = words_shorten(text, MAX(width, LEAST), keep_end);
    fputs(part, out);
    return words_width(part);
}

char *words_cut_name(const char *name, int width)
{
    return words_shorten(name, width, strstr(name, "::"));
}

int words_put_cut(FILE *out, const char *text, int width)
{
    return put_part(out, text, width, false);
}

int words_put_name(FILE *out, const char *name, int width)
{
    return put_part(out, name, width, true);
}

void words_put_wrapped(FILE *out, const char *lead, const char *text)
{
    int indent = words_width(lead), column = indent, room = words_room(out);
    fputs(lead, out);
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    for (const char *piece; (piece = strsep(&rest, " "));) {
        int width = words_width(piece);
        if (column > indent && column + 1 + width > room) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', out);
            column++;
        }
        fputs(piece, out);
        column += width;
    }
    fputc('\n', out);
}

char *words_place(const struct view *view, const struct profile_function *function, const char *file,
                  uint32_t line)
{
    if (file)
        return line ? xasprintf("%s:%" PRIu32, lbasename(file), line) : xstrdup(lbasename(file));
    if (function->kind == PROFILE_NAMED && function->module != view->profile->program)
        return xstrdup(lbasename(view->profile->modules.items[function->module].path));
    return xstrdup("");
}

char *words_selection(const struct view *view)
{
    const struct view_narrowing *narrowing = &view->options.narrowing;
    AUTO_FREE char *text = xstrdup("");
    if (!view_filters(narrowing))
        return xstrdup(text);
    for (size_t i = 0; i < narrowing->focus.count; i++)
        text = reconcat(text, text, i ? " or " : "with ", narrowing->focus.items[i], NULL);
    for (size_t i = 0; i < narrowing->ignore.count; i++)
        text = reconcat(text, text,
                        i       ? " or "
                        : *text ? ", without "
                                : "without ",
                        narrowing->ignore.items[i], NULL);
    struct time_span span = narrowing->span;
    struct word end = isinf(span.to_ns) ? word_format("the end") : word_format("%g s", span.to_ns / 1e9);
    text = reconcat(text, "stacks", *text ? " " : "", text,
                    span.to_ns ? word_format(" from %g s to %s", span.from_ns / 1e9, end.text).text : "",
                    ": ", word_percent(view->selected_percent).text, " of the run", NULL);
    return text_clean(text);
}

char *words_row_place(const struct view *view, const struct view_row *row)
{
    const struct profile_function *function = row->function;
    enum view_unit unit = view->options.narrowing.unit;
    if (unit == VIEW_FUNCTION)
        return words_place(view, function, function->file, function->line);
    if (!row->has_namesake || function->module == PROFILE_NONE)
        return xstrdup("");
    return xstrdup(function->file ? function->file : view->profile->modules.items[function->module].path);
}

char *words_distinct_name(const struct view *view, const struct view_row *row)
{
    AUTO_FREE char *place = row->has_namesake ? words_row_place(view, row) : xstrdup("");
    return concat(profile_label(row->function), *place ? " (" : NULL, place, ")", NULL);
}

char *words_label(const struct profile_function *function, bool has_namesake)
{
    if (!has_namesake || !function->file)
        return xstrdup(profile_label(function));
    return xasprintf("%s (%s:%u)", profile_label(function), lbasename(function->file), function->line);
}

char *words_per_run_title(const struct metric *metric)
{
    return xasprintf("%s per run, in the function itself and in the libraries that it called",
                     word_capitalised(word_metric(metric)).text);
}
