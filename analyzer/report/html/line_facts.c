// What the source shows beside a line whatever the metric: executions, simulated misses and loops.
#include "analyzer/report/html/parts.h"
#include "analyzer/report/simulated.h"
#include "analyzer/view/listing.h"
#include "analyzer/view/loops.h"

struct line_figures {
    const char *file;
    uint32_t line;
    bool is_counted;
    uint64_t executions;
    double total_ns;
    struct miss_figures misses;
};

struct gathered {
    ARRAY(struct line_figures) lines;
    struct pair_map indexes;
};

static struct line_figures *figures_at(struct gathered *all, const char *file, uint32_t line)
{
    uint32_t index = pair_map_intern(&all->indexes, (uintptr_t)file, line, all->lines.count);
    if (index == all->lines.count)
        ARRAY_PUSH(all->lines, (struct line_figures){.file = file, .line = line});
    return &all->lines.items[index];
}

static struct gathered gather(const struct view *view, struct sources *sources)
{
    const struct profile *profile = view->profile;
    struct gathered all = {0};
    ARRAY_EACH (line, profile->lines)
        if (sources_show(sources, line->file, line->line)) {
            struct line_figures *figures = figures_at(&all, line->file, line->line);
            figures->is_counted = true;
            figures->executions = profile_count_sum(figures->executions, line->executions);
        }
    struct view_listing listing = view_listing_create(view, LISTING_BY_LINE);
    ARRAY_EACH (line, listing.lines)
        if (sources_show(sources, line->file, line->line)) {
            struct line_figures *figures = figures_at(&all, line->file, line->line);
            figures->total_ns = costs_amount(&listing.costs.total, METRIC_CPU, line->id);
            figures->misses = misses_at(profile, &listing.costs.own, line->id);
        }
    view_listing_free(&listing);
    return all;
}

static void push_column(json *list, const char *heading, const char *meaning, bool is_in_margin)
{
    page_push(list, "heading", json_text(heading));
    page_push(list, "meaning", json_text(meaning));
    page_push(list, "isInMargin", json_object_new_boolean(is_in_margin));
}

// The same columns as annotate has. The others are left to a line's tooltip.
static void push_columns(const struct profile *profile, json *list)
{
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        if (misses_are_known(profile, kind))
            push_column(list, word_misses_heading(kind).text, misses_help(kind), kind != MISS_LL);
    if (!profile->lines.count)
        return;
    push_column(list, "executions", "Exactly how often the line ran.", true);
    push_column(list, "each", "The line's total CPU time, divided by its executions.", true);
}

static void push_line(const struct profile *profile, const struct line_figures *figures,
                      struct sources *sources, json *list)
{
    json *texts = json_object_new_array();
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++) {
        struct misses misses = figures->misses.of[kind];
        if (misses_are_known(profile, kind))
            json_object_array_add(texts, json_text(misses.count ? word_misses(misses).text : ""));
    }
    if (figures->is_counted) {
        bool has_rate = figures->executions && figures->total_ns > 0;
        double each_ns = has_rate ? figures->total_ns / (double)figures->executions : NAN;
        json_object_array_add(texts, json_text(word_count(figures->executions).text));
        json_object_array_add(texts, json_text(word_short_duration(each_ns).text));
    }
    page_push(list, "file", json_object_new_int64(sources_number(sources, figures->file)));
    page_push(list, "line", json_object_new_int64(figures->line));
    page_push(list, "texts", texts);
}

// "256-bit loop, 1,024 trips each time; division"
static void push_loop(const struct view_loop *entry, struct sources *sources, json *list)
{
    const struct profile_loop *loop = entry->loop;
    struct word trips = {""};
    if (entry->is_counted && loop->entries)
        trips = word_format(", %s trips each time",
                            word_mean_count((double)loop->trips / (double)loop->entries).text);
    AUTO_FREE char *remarks = loop_remarks(loop);
    AUTO_FREE char *text =
        concat(word_loop_width(loop).text, " loop", trips.text, *remarks ? "; " : "", remarks, NULL);
    page_push(list, "file", json_object_new_int64(sources_number(sources, loop->file)));
    page_push(list, "line", json_object_new_int64(loop->line));
    page_push(list, "text", json_text(text));
}

void part_line_facts(const struct view *view, struct sources *sources, json *data)
{
    const struct profile *profile = view->profile;
    json *facts = page_list(data, "lineFacts"), *lines = page_list(facts, "lines");
    json *remarks = page_list(facts, "remarks");
    push_columns(profile, page_list(facts, "columns"));
    if (profile->lines.count || misses_any_known(profile)) {
        struct gathered all = gather(view, sources);
        ARRAY_EACH (figures, all.lines)
            push_line(profile, figures, sources, lines);
        free(all.lines.items);
        pair_map_free(&all.indexes);
    }
    view_loop_list loops = view_loops(view);
    ARRAY_EACH (entry, loops)
        if (sources_show(sources, entry->loop->file, entry->loop->line))
            push_loop(entry, sources, remarks);
    free(loops.items);
}
