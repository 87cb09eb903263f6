// The section that divides each thread's elapsed time into computing and waiting at each stack.
#include "analyzer/view/waits.h"
#include "analyzer/report/events.h"
#include "analyzer/report/sections.h"

enum { TEXT_COLUMN = 17 };

// "in fgets, from load (io.c:12) < main (io.c:40)". The caller frees it.
static char *describe(const struct view *view, const struct view_wait *wait, int room)
{
    const struct profile *profile = view->profile;
    const struct profile_function *innermost =
        &profile->functions.items[profile->nodes.items[wait->node].function];
    if (innermost->kind == PROFILE_QUEUED)
        return xstrdup("ready, but waiting for a CPU");
    if (innermost->kind == PROFILE_UNSAMPLED)
        return xstrdup("waiting, between two looks");
    char *text =
        wait->call ? concat("waiting in ", wait->call->name, ", from ", NULL) : xstrdup("waiting in ");
    bool skips_libraries = view->options.fold && !innermost->is_library;
    for (uint32_t i = wait->node, shown = 0; i; i = profile->nodes.items[i].parent) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];
        if (skips_libraries && function->is_library)
            continue;
        AUTO_FREE char *place = words_place(view, function, node->file, node->line);
        AUTO_FREE char *frame =
            concat(shown ? " < " : "", function->name, *place ? " (" : NULL, place, ")", NULL);
        if (shown++ && words_width(text) + words_width(frame) + (int)strlen(" < ...") > room)
            return reconcat(text, text, " < ...", NULL);
        text = reconcat(text, text, frame, NULL);
    }
    return text;
}

static void put_part(double ns, double whole_ns, const char *text, int room, FILE *out)
{
    struct terminal terminal = terminal_of(out);
    double percent = 100 * ns / whole_ns;
    fprintf(out, "  %s%4s%s %8s  ", terminal_style(terminal, terminal_heat(percent)),
            word_percent(percent).text, terminal_style(terminal, STYLE_PLAIN), word_duration(ns).text);
    words_put_cut(out, text, room);
    fputc('\n', out);
}

static void put_thread_name(const struct profile_thread *thread, double whole_ns, FILE *out)
{
    AUTO_FREE char *who = thread->tid ? xasprintf("thread %u", thread->tid)
                                      : xstrdup(word_plural(thread->count, "ended thread").text);
    AUTO_FREE char *text =
        concat(who, " (", thread->name, thread->start_routine ? ", started in " : "",
               thread->start_routine ? thread->start_routine : "", "): ", word_duration(whole_ns).text, NULL);
    words_put_wrapped(out, " ", text);
}

static void put_thread(const struct view *view, const struct view_waits *waits, uint32_t thread, size_t limit,
                       FILE *out)
{
    enum { LONGEST_STACK = 4000 };
    const struct view_thread_time *time = &waits->threads[thread];
    double whole_ns = time->cpu_ns + time->waiting_ns, rest_ns = 0;
    int room = limit == SIZE_MAX ? LONGEST_STACK : words_room(out) - TEXT_COLUMN;
    put_thread_name(&view->profile->threads.items[thread], whole_ns, out);
    bool owes_computing = time->cpu_ns > 0;
    for (uint32_t i = 0; i < time->waits.count; i++) {
        const struct view_wait *wait = &waits->waits.items[time->waits.first + i];
        if (i >= limit || 100 * wait->ns / whole_ns < view->options.min_percent) {
            rest_ns += wait->ns;
            continue;
        }
        if (owes_computing && time->cpu_ns > wait->ns) {
            put_part(time->cpu_ns, whole_ns, "computing", room, out);
            owes_computing = false;
        }
        AUTO_FREE char *text = describe(view, wait, room);
        put_part(wait->ns, whole_ns, text, room, out);
    }
    if (owes_computing)
        put_part(time->cpu_ns, whole_ns, "computing", room, out);
    if (rest_ns > 0 && 100 * rest_ns / whole_ns >= view->options.min_percent)
        put_part(rest_ns, whole_ns, "waiting elsewhere: --all", room, out);
}

static int by_lifetime(const void *left, const void *right, void *context)
{
    const struct view_thread_time *threads = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(threads[b].cpu_ns + threads[b].waiting_ns, threads[a].cpu_ns + threads[a].waiting_ns);
    return order ? order : COMPARE(a, b);
}

void section_waits(const struct view *view, size_t limit, FILE *out)
{
    struct view_waits waits = view_waits(view);
    AUTO_FREE uint32_t *order = xcalloc(view->profile->threads.count, sizeof *order);
    size_t count = 0;
    for (uint32_t i = 0; i < view->profile->threads.count; i++)
        if (waits.threads[i].cpu_ns + waits.threads[i].waiting_ns > 0)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, by_lifetime, waits.threads);
    if (count)
        words_put_title(out, "Elapsed time of each thread");
    for (size_t i = 0; i < MIN(count, limit); i++)
        put_thread(view, &waits, order[i], limit, out);
    if (count > limit)
        fprintf(out, "  (%s not shown: --all)\n", word_plural(count - limit, "other thread").text);
    view_waits_free(&waits);
}
