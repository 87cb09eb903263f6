// The locks that threads waited for.
#include "analyzer/parallel/contention.h"
#include "analyzer/report/result/sections.h"

#include <math.h>

enum { SITES = 3 };
// Of the time spent running or waiting for locks: less is not mentioned unasked.
static const double least_percent = 5;

static void add_row(struct table *table, const struct contended_lock *lock, uint32_t subject,
                    const char *role, double ns, const char *where)
{
    double percent = 100 * ns / lock->wait_ns;
    table_add_row(table, subject);
    table_add_text(table, lock->name);
    table_add_text(table, role);
    table_add_cell(table, percent, isnan(ns) ? "" : word_percent(percent).text);
    table_add_cell(table, ns, isnan(ns) ? "" : word_duration(ns).text);
    table_add_text(table, where);
}

static void add_sites(struct table *table, const struct view *view, const struct contended_lock *lock,
                      const lock_sites *sites, const char *role, bool all)
{
    double rest_ns = lock->wait_ns;
    size_t shown = all || sites->count <= SITES + 1 ? sites->count : SITES;
    for (const struct lock_site *site = sites->items; site && site < sites->items + shown; site++) {
        AUTO_FREE char *place = words_place(view, site->function, site->file, site->line);
        AUTO_FREE char *where = concat(profile_label(site->function), *place ? " (" : NULL, place, ")", NULL);
        add_row(table, lock, view->row_of_function[site->function - view->profile->functions.items], role,
                site->ns, where);
        rest_ns -= site->ns;
    }
    if (shown < sites->count)
        add_row(table, lock, PROFILE_NONE, role, rest_ns,
                word_format("%zu other lines: --all", sites->count - shown).text);
    if (!sites->count)
        add_row(table, lock, PROFILE_NONE, role, NAN, "(not seen)");
}

static void add_lock(struct table *table, const struct view *view, const struct contended_lock *lock,
                     double whole_ns, bool all)
{
    size_t first = table->rows.count;
    add_sites(table, view, lock, &lock->waiters, "waited for in", all);
    add_sites(table, view, lock, &lock->holders, "held in", all);
    bool names_kind =
        strstr(lock->name, lock->kind) == lock->name || strstr(lock->name, "omp critical") == lock->name;
    table->rows.items[first].caption =
        xasprintf("%s%s: %s, %s of the time waited for locks", lock->name,
                  names_kind ? "" : word_format(" (%s)", lock->kind).text, word_duration(lock->wait_ns).text,
                  word_percent(100 * lock->wait_ns / whole_ns).text);
}

void section_locks(struct result *result, const struct view *view, struct table_limits limits)
{
    static const struct column columns[] = {
        {"lock", CELL_WORD, .is_for_pages = true},
        {"was", CELL_WORD, .gap = 3},
        {"share", .gap = 1, .width = 4, .help = "Of the time waited for that lock."},
        {"waited", .gap = 1, .width = 8},
        {"where", CELL_TEXT, .gap = 2},
        {0}};
    if (!view->profile->waiting || view_groups(&view->options.narrowing))
        return;
    struct contention contention = contention_create(view->profile);
    if (contention.locks.count) {
        struct table *table = result_add_table(
            result, "locks",
            xasprintf("Locks: threads waited %s for them", word_duration(contention.wait_ns).text),
            limits.all);
        table_add_columns(table, columns);
        table->explains_itself = true;
        size_t shown = MIN(contention.locks.count, limits.rows);
        for (size_t i = 0; i < shown; i++)
            add_lock(table, view, &contention.locks.items[i], contention.wait_ns, limits.all);
        table_omit(table, contention.locks.count - shown, "other lock");
        text_list_add(&table->legend,
                      "held in: where the holder was while others waited. Move that work out of the "
                      "lock, or divide the lock.");
    }
    contention_free(&contention);
}

void note_locks(struct result *result, const struct view *view)
{
    const struct profile *profile = view->profile;
    double wait_ns = profile->waiting ? contention_wait(profile, PROFILE_NONE).amount : 0;
    if (wait_ns > 0 && 100 * wait_ns >= least_percent * contention_whole_ns(profile))
        text_list_add(&result->notes,
                      "Threads waited %s for locks: `hprof --locks` says which, and who held them.",
                      word_duration(wait_ns).text);
}
