// The result of `hprof scale --threads`.
#include "analyzer/report/result/speedup.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_ITEMS = 10, PREDICTIONS = 3 };
// Of all the threads' time: a smaller loss is not worth a verdict.
static const double least_loss_percent = 10;
// From this serial fraction on, no number of CPUs gives a speed-up above 1.25.
static const double least_fraction_without_gain = 0.8;

static const struct {
    const char *title, *meaning;
} causes[LOSS_CAUSES] = {
    [LOSS_SERIAL] = {"serial code", "one thread works while the others have nothing to do"},
    [LOSS_IMBALANCE] = {"imbalance", "some threads get more of the work, and the others wait for them"},
    [LOSS_LOCK] = {"locks",
                   "threads wait for a lock; `hprof run --wall`, then `hprof --locks`, says who holds it"},
    [LOSS_SPINNING] = {"spinning",
                       "threads wait on a CPU, for a spin lock or at barriers that come too often"},
    [LOSS_COMMUNICATION] = {"communication", "ranks send, or wait for, messages"},
    [LOSS_MORE_WORK] = {"more work", "more threads make more calls"},
    [LOSS_SLOWER_WORK] = {"slower work",
                          "the same work takes longer; suspect a shared cache line or memory bandwidth"},
    [LOSS_NO_CPU] = {"no free CPU", "threads were ready to run, but the CPUs were taken"},
    [LOSS_OTHER] = {"other", "time that fits no other cause; a negative time was gained"},
};

static bool has_ranks(const struct speedup *speedup)
{
    return speedup_last(speedup)->runs.profile->rank_count > 0;
}

const char *speedup_unit(const struct speedup *speedup)
{
    return has_ranks(speedup) ? "rank" : "thread";
}

static struct word word_threads(const struct speedup *speedup, double threads)
{
    return word_plural((uint64_t)threads, speedup_unit(speedup));
}

static struct word word_signed_duration(double ns)
{
    return word_format("%s%s", ns < 0 ? "-" : "", word_duration(fabs(ns)).text);
}

// "1.50 to 1.62", or "" for a single run.
static struct word word_range(struct interval interval, double scale, int decimals, const char *unit)
{
    if (!(interval.low < interval.high))
        return (struct word){""};
    return word_format("%.*f to %.*f%s", decimals, scale * interval.low, decimals, scale * interval.high,
                       unit);
}

static double whole_ns(const struct speedup_point *point)
{
    return point->runs.threads * point->elapsed_ns.value;
}

static bool lacked_cpus(const struct speedup_point *point)
{
    return 100 * point->lost_by_cause[LOSS_NO_CPU] >= least_loss_percent * whole_ns(point);
}

// The greatest count of threads, up to `most`, that lacked CPUs; or 0.
static unsigned count_that_lacked_cpus(const struct speedup *speedup, double most)
{
    unsigned threads = 0;
    ARRAY_EACH (point, speedup->points)
        if (point->runs.threads <= most && lacked_cpus(point))
            threads = point->runs.threads;
    return threads;
}

bool speedup_fit_lacked_cpus(const struct speedup *speedup)
{
    return count_that_lacked_cpus(speedup, speedup->fitted_threads) > 0;
}

static void add_speedups(struct result *result, const struct speedup *speedup)
{
    const struct column columns[] = {
        {has_ranks(speedup) ? "ranks" : "threads", .gap = 1},
        {"n", .gap = 2, .is_hidden = !speedup->is_weak},
        {"runs", .gap = 2, .drop_order = 1},
        {"elapsed", .gap = 2, .help = "The mean over the runs."},
        {"speed-up", .gap = 2, .help = "How many times as much work is done in a second as on one thread."},
        {"95% interval", CELL_WORD, .gap = 2},
        {"efficiency", .gap = 2, .help = "The speed-up for each thread."},
        {"95% interval", CELL_WORD, .gap = 2, .drop_order = 2},
        {"lost", .gap = 2, .help = "Threads × elapsed time, less what one thread needs for the same work."},
        {0}};
    struct table *table = result_add_table(
        result, "speed-up",
        xstrdup(speedup->is_weak ? "Speed-up, with work that grows with the threads" : "Speed-up"), true);
    table_add_columns(table, columns);
    ARRAY_EACH (point, speedup->points) {
        table_add_row(table, PROFILE_NONE);
        table_add_count(table, true, point->runs.threads);
        table_add_count(table, true, (uint64_t)point->runs.size);
        table_add_count(table, true, point->runs.profile->runs.count);
        table_add_duration(table, point->elapsed_ns.value);
        table_add_cell(table, point->speedup.value, word_format("%.2f", point->speedup.value).text);
        table_add_text(table, word_range(point->speedup, 1, 2, "").text);
        table_add_cell(table, point->efficiency.value, word_percent(100 * point->efficiency.value).text);
        table_add_text(table, word_range(point->efficiency, 100, 0, "%").text);
        table_add_cell(table, point->lost_ns,
                       point == speedup->points.items ? "" : word_signed_duration(point->lost_ns).text);
    }
}

double speedup_predicted_threads(const struct speedup *speedup, int index)
{
    return index < PREDICTIONS ? ldexp(speedup_last(speedup)->runs.threads, index + 1) : 0;
}

static void add_law(struct table *table, const struct speedup *speedup)
{
    struct interval fraction = speedup->serial_fraction;
    struct word range = word_range(fraction, 100, 0, "%");
    AUTO_FREE char *text = xasprintf(
        "Serial fraction, fitted up to %s: %s%s%s%s.", word_threads(speedup, speedup->fitted_threads).text,
        word_percent(100 * fraction.value).text, *range.text ? " (" : "", range.text, *range.text ? ")" : "");
    if (speedup_fit_lacked_cpus(speedup)) {
        text_list_add(&table->legend, "%s It includes the wait for a free CPU, so it predicts nothing.",
                      text);
        return;
    }
    if (fraction.value == 1) {
        text_list_add(&table->legend, "%s %s", text,
                      fraction.low < least_fraction_without_gain ? "The runs vary too much for a prediction."
                                                                 : "More CPUs will not help.");
        return;
    }
    text = reconcat(text, text, speedup->is_weak ? " Gustafson's" : " Amdahl's", " law predicts", NULL);
    for (int i = 0; i < PREDICTIONS; i++) {
        double threads = speedup_predicted_threads(speedup, i);
        text = reconcat(text, text,
                        word_format("%s %.*f on %.0f%s", i ? "," : "", 2,
                                    speedup_predict(speedup, threads).value, threads, i ? "" : " CPUs")
                            .text,
                        NULL);
    }
    // The limit is 1 / s, which says nothing while s may be 0.
    bool has_limit = !speedup->is_weak && fraction.value > 0 && fraction.low != 0;
    text_list_add(&table->legend, "%s%s.", text,
                  has_limit ? word_format(", and at most %.3g", speedup_predict(speedup, INFINITY).value).text
                            : "");
}

static void add_causes(struct result *result, const struct speedup *speedup)
{
    const struct speedup_point *points = speedup->points.items;
    struct table *table = result_add_table(result, "causes", xstrdup("Lost time by cause"), true);
    table_add_column(table, (struct column){"cause", CELL_WORD, .gap = 1});
    for (size_t i = 1; i < speedup->points.count; i++)
        table_add_column(table,
                         (struct column){word_threads(speedup, points[i].runs.threads).text, .gap = 2});
    for (enum loss_cause cause = 0; cause <= LOSS_CAUSES; cause++) {
        bool is_sum = cause == LOSS_CAUSES, occurs = is_sum;
        for (size_t i = 1; !occurs && i < speedup->points.count; i++)
            occurs = points[i].lost_by_cause[cause] != 0;
        if (!occurs)
            continue;
        table_add_row(table, PROFILE_NONE);
        table_add_text(table, is_sum ? "in all" : causes[cause].title);
        for (size_t i = 1; i < speedup->points.count; i++) {
            double ns = is_sum ? points[i].lost_ns : points[i].lost_by_cause[cause];
            table_add_cell(table, ns, ns == 0 ? "" : word_signed_duration(ns).text);
        }
    }
}

const char *loss_cause_title(enum loss_cause cause)
{
    return causes[cause].title;
}

// "prepare (lab.c:12)". The caller frees it.
static char *place_of(const struct loss *loss, bool all)
{
    enum { MOST_FOR_NAME = 40 };
    AUTO_FREE char *name = all ? xstrdup(loss->function) : words_cut_name(loss->function, MOST_FOR_NAME);
    if (!loss->file)
        return xstrdup(name);
    return xasprintf("%s (%s:%" PRIu32 ")", name, lbasename(loss->file), loss->line);
}

static struct word word_detail(const struct loss *loss)
{
    if (loss->others)
        return word_format(", and %s", word_plural(loss->others, "smaller place").text);
    if (loss->ns < 0)
        return word_format(": took less time");
    if (loss->is_uncounted || loss->is_blocked)
        return word_format(loss->is_blocked ? ": blocked for longer" : ": more CPU time");
    if (loss->cause == LOSS_MORE_WORK && isfinite(loss->call_ratio))
        return word_format(": %.3g times the calls", loss->call_ratio);
    return (struct word){""};
}

static void add_item(struct table *table, const struct speedup_point *point, const char *cause, double ns,
                     const char *where)
{
    double percent = 100 * ns / whole_ns(point);
    table_add_row(table, PROFILE_NONE);
    table_add_cell(table, ns, word_signed_duration(ns).text);
    table_add_cell(table, percent,
                   word_format("%s%s", ns < 0 ? "-" : "", word_percent(fabs(percent)).text).text)
        ->style = terminal_heat(percent);
    table_add_text(table, cause);
    table_add_text(table, where);
}

static void add_items(struct result *result, const struct speedup *speedup, const struct speedup_point *point,
                      bool all)
{
    static const struct column columns[] = {{"lost", .gap = 1, .width = 8},
                                            {"share", .gap = 2, .help = "Of threads × elapsed time."},
                                            {"cause", CELL_WORD, .gap = 2},
                                            {"where", CELL_TEXT, .gap = 2},
                                            {0}};
    const struct speedup_point *base = speedup->points.items;
    char *title =
        xasprintf("Lost on %s: %u x %s - %s%s = %s", word_threads(speedup, point->runs.threads).text,
                  point->runs.threads, word_duration(point->elapsed_ns.value).text,
                  speedup->is_weak         ? word_format("%u x ", point->runs.threads).text
                  : base->runs.threads > 1 ? word_format("%u x ", base->runs.threads).text
                                           : "",
                  word_duration(base->elapsed_ns.value).text, word_signed_duration(point->lost_ns).text);
    struct table *table = result_add_table(result, "losses", title, all);
    if (point != speedup_last(speedup))
        table->id = pool_take(&table->headings, xasprintf("losses-on-%u", point->runs.threads));
    table_add_columns(table, columns);
    size_t shown = all || point->losses.count <= MOST_ITEMS ? point->losses.count : MOST_ITEMS - 1;
    double rest_ns = point->lost_ns;
    for (size_t i = 0; i < shown; i++) {
        const struct loss *loss = &point->losses.items[i];
        AUTO_FREE char *place = place_of(loss, all), *where = concat(place, word_detail(loss).text, NULL);
        add_item(table, point, causes[loss->cause].title, loss->ns, where);
        rest_ns -= loss->ns;
    }
    if (shown < point->losses.count)
        add_item(table, point, "", rest_ns,
                 word_format("%zu smaller items: --all", point->losses.count - shown).text);
}

// The largest item of the program's largest cause, or NULL. A lack of CPUs is the machine's.
static const struct loss *main_loss(const struct speedup_point *point)
{
    const struct loss *largest = NULL;
    ARRAY_EACH (loss, point->losses)
        if (loss->cause != LOSS_NO_CPU && loss->ns > 0 &&
            (!largest || point->lost_by_cause[loss->cause] > point->lost_by_cause[largest->cause]))
            largest = loss;
    return largest;
}

// "serial code in prepare (lab.c:12): one thread works ...". The caller frees it.
static char *describe_loss(const struct speedup_point *point, const struct loss *loss)
{
    AUTO_FREE char *place = place_of(loss, false);
    return xasprintf("%s%s%s in %s: %s", loss->cause == LOSS_LOCK ? "to " : "",
                     loss->is_uncounted ? "added CPU time"
                     : loss->is_blocked ? "added waiting"
                                        : causes[loss->cause].title,
                     2 * loss->ns < point->lost_by_cause[loss->cause] ? ", most of all" : "", place,
                     loss->is_uncounted ? "it runs more often, or more slowly"
                     : loss->is_blocked ? "threads sleep or wait for input and output here"
                                        : causes[loss->cause].meaning);
}

// A smaller cause is not explained.
static double least_cause_ns(const struct speedup_point *point)
{
    return least_loss_percent / 200 * whole_ns(point);
}

static char *headline(const struct speedup *speedup)
{
    const struct speedup_point *last = speedup_last(speedup);
    AUTO_FREE char *gain = xasprintf("%s give a speed-up of %.2f",
                                     word_threads(speedup, last->runs.threads).text, last->speedup.value);
    if (100 * last->lost_ns < least_loss_percent * whole_ns(last) || !last->losses.count)
        return concat(gain, ": little is lost.", NULL);
    const struct loss *loss = main_loss(last);
    double own_ns = loss ? last->lost_by_cause[loss->cause] : 0;
    AUTO_FREE char *own = loss ? describe_loss(last, loss) : NULL;
    if (loss && own_ns >= last->lost_by_cause[LOSS_NO_CPU])
        return xasprintf("%s. The largest loss is %s.", gain, own);
    bool has_next = own_ns >= least_cause_ns(last);
    return concat(gain, ". The largest loss is the wait for a free CPU.", has_next ? " The next is " : NULL,
                  own, ".", NULL);
}

// Each cause but the headline's that is worth explaining.
static void advise(struct result *result, const struct speedup *speedup)
{
    const struct speedup_point *last = speedup_last(speedup);
    const struct loss *named = main_loss(last);
    double least_ns = least_cause_ns(last), uncounted_ns = 0;
    ARRAY_EACH (loss, last->losses)
        uncounted_ns += loss->is_uncounted ? loss->ns : 0;
    for (enum loss_cause cause = 0; cause < LOSS_OTHER; cause++)
        if (last->lost_by_cause[cause] >= least_ns && !(named && cause == named->cause))
            text_list_add(&result->advice, "%s: %s.", causes[cause].title, causes[cause].meaning);
    if (uncounted_ns >= least_ns)
        text_list_add(&result->advice,
                      "other: exact calls would tell more work from slower work; %s to count them.",
                      last->runs.profile->counting_advice ?: "compile that code with -pg");
}

static void warn_of_cpus(text_list *warnings, const struct speedup *speedup)
{
    struct cpu_limits limits = speedup->limits;
    const struct speedup_point *last = speedup_last(speedup);
    unsigned threads = last->runs.threads;
    struct word many = word_threads(speedup, threads);
    double usable = cpu_limits_usable(limits);
    if (usable && usable < threads && usable == limits.allowed)
        text_list_add(warnings, "%s share %s: the machine, or the affinity mask, allows no more.", many.text,
                      word_plural(limits.allowed, "CPU").text);
    else if (usable && usable < threads)
        text_list_add(warnings, "%s share a cgroup quota of %.3g CPU%s.", many.text, usable,
                      usable == 1 ? "" : "s");
    unsigned crowded = count_that_lacked_cpus(speedup, usable ? usable : threads);
    if (crowded > 1)
        text_list_add(warnings,
                      "%s did not always get a CPU each: the machine was busy, or the program starts more "
                      "threads than that, or binds them to fewer CPUs.",
                      word_threads(speedup, crowded).text);
    if (limits.cores < MIN(threads, usable))
        text_list_add(warnings,
                      "The %u CPUs are hyperthreads of %s. Threads that share a core show as slower work.",
                      limits.allowed, word_plural(limits.cores, "core").text);
}

static void warn_of_recording(text_list *warnings, const struct speedup *speedup)
{
    enum { LEAST_SAMPLES = 50 };
    const struct speedup_point *last = speedup_last(speedup);
    const struct profile *profile = last->runs.profile, *base = speedup->points.items[0].runs.profile;
    if (profile_per_run(profile, (double)profile_thread_count(profile)) <=
        profile_per_run(base, (double)profile_thread_count(base)))
        text_list_add(warnings,
                      "The program started no more threads for p = %u than for p = %u. Put {p} where it "
                      "takes their number, or build it with -fopenmp.",
                      last->runs.threads, speedup->points.items[0].runs.threads);
    if (!profile->waiting)
        text_list_add(warnings,
                      "Waiting time was not recorded (%s), so locks and busy CPUs show as other causes.",
                      profile->refusals.count ? profile->refusals.items[0].reason : "--wall was not given");
    if (profile->samples < LEAST_SAMPLES)
        text_list_add(warnings,
                      "The runs have only %s, too few to place the losses. Give the program more work.",
                      word_plural(profile->samples, "sample").text);
    if (profile->gaps & (PROFILE_DAMAGED | PROFILE_LOST_RECORDS | PROFILE_LOST_PROCESS | PROFILE_PAUSED))
        text_list_add(warnings, "Part of the runs was not recorded, and shows as other causes.");
}

struct result result_of_speedup(const struct speedup *speedup, bool all)
{
    struct result result = {.headline = headline(speedup), .subject = PROFILE_NONE};
    const struct speedup_point *base = speedup->points.items;
    const struct profile_module *program = profile_program(speedup_last(speedup)->runs.profile);
    size_t runs = 0;
    ARRAY_EACH (point, speedup->points)
        runs += point->runs.profile->runs.count;
    text_list_add(&result.facts, "%s: %s%s%s%s", lbasename(program->path ?: "the program"),
                  word_plural(runs, "run").text,
                  speedup->limits.allowed
                      ? word_format(" on %s", word_plural(speedup->limits.allowed, "CPU").text).text
                      : "",
                  program->compiler ? "; built with " : "", program->compiler ?: "");
    if (base->runs.threads > 1)
        text_list_add(&result.notes, "Nothing ran on one %s, so %s are taken to give a speed-up of %u.",
                      speedup_unit(speedup), word_threads(speedup, base->runs.threads).text,
                      base->runs.threads);
    for (size_t i = 0; i < speedup->warning_count; i++)
        text_list_add(&result.warnings, "%s", speedup->warnings[i]);
    warn_of_cpus(&result.warnings, speedup);
    warn_of_recording(&result.warnings, speedup);
    add_speedups(&result, speedup);
    add_law(result.tables.items[0], speedup);
    if (speedup->points.count > 2)
        add_causes(&result, speedup);
    for (const struct speedup_point *point = speedup_last(speedup); point > base; point--)
        if (all || point == speedup_last(speedup))
            add_items(&result, speedup, point, all);
    advise(&result, speedup);
    return result;
}
