#include "analyzer/stat/catalogue.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/words.h"
#include "analyzer/stat/accounts.h"
#include "analyzer/stat/counters.h"

static const struct kind {
    const char *name, *short_name, *heading;
} kinds[] = {
    [PERF_TYPE_HARDWARE] = {"hardware", "hw", "Hardware events"},
    [PERF_TYPE_HW_CACHE] = {"cache", "hwcache", "Cache events"},
    [PERF_TYPE_SOFTWARE] = {"software", "sw", "Software events"},
    [PERF_TYPE_RAW] = {"raw", "raw", "Raw events"},
};

static void add_row(struct catalogue *catalogue, const struct event *event)
{
    struct catalogue_row row = {.event = *event, .help = "as numbered in the CPU's manual"};
    for (const struct event_entry *entry = event_table; entry < event_table + event_table_size; entry++)
        if (event_is(event, entry->type, entry->config)) {
            row.help = entry->help;
            row.alias = strcmp(event->name, entry->name) == 0 ? entry->alias : NULL;
        }
    row.refusal = counters_try(event, &row.is_user_only);
    ARRAY_PUSH(catalogue->rows, row);
}

bool catalogue_add(struct catalogue *catalogue, const char *word)
{
    struct event event;
    if (event_parse(word, strlen(word), &event)) {
        add_row(catalogue, &event);
        return true;
    }
    size_t before = catalogue->rows.count;
    for (const struct event_entry *entry = event_table; entry < event_table + event_table_size; entry++) {
        const struct kind *kind = &kinds[entry->type];
        if ((strcmp(word, kind->name) == 0 || strcmp(word, kind->short_name) == 0 ||
             strcasestr(entry->name, word)) &&
            event_parse(entry->name, strlen(entry->name), &event))
            add_row(catalogue, &event);
    }
    return catalogue->rows.count > before;
}

static bool has_stand_in(const struct catalogue_row *row)
{
    double ignored;
    return row->refusal && accounts_value(&row->event, &(struct usage){0}, &ignored);
}

typedef ARRAY(const char *) reason_list;

static size_t number_reason(reason_list *reasons, const char *reason)
{
    for (size_t i = 0; i < reasons->count; i++)
        if (strcmp(reasons->items[i], reason) == 0)
            return i + 1;
    ARRAY_PUSH(*reasons, reason);
    return reasons->count;
}

void catalogue_print_text(const struct catalogue *catalogue, FILE *out)
{
    reason_list reasons = {0};
    ARRAY_EACH (row, catalogue->rows) {
        if (row == catalogue->rows.items || row[-1].event.type != row->event.type)
            fprintf(out, "%s%-29s%-15s%s\n", row == catalogue->rows.items ? "" : "\n",
                    kinds[row->event.type].heading, "works here", "counts");
        AUTO_FREE char *verdict = row->refusal ? xasprintf("%s (%zu)", has_stand_in(row) ? "stat only" : "no",
                                                           number_reason(&reasons, row->refusal))
                                               : xstrdup(row->is_user_only ? "user mode" : "yes");
        fprintf(out, "  %-26s %-14s %s", row->event.name, verdict, row->help);
        if (row->alias)
            fprintf(out, " (or %s)", row->alias);
        fputc('\n', out);
    }
    fputc('\n', out);
    for (size_t i = 0; i < reasons.count; i++) {
        AUTO_FREE char *lead = xasprintf("(%zu) ", i + 1);
        words_put_wrapped(out, lead, reasons.items[i]);
    }
    fputs("rNNN is event NNN, in hexadecimal, of the CPU's manual. After any name, :u counts user mode only\n"
          "and :k kernel mode only.\n",
          out);
    free(reasons.items);
}

void catalogue_print_json(const struct catalogue *catalogue, FILE *out)
{
    json *events = json_object_new_array();
    ARRAY_EACH (row, catalogue->rows) {
        json *object = json_object_new_object();
        json_add(object, "name", json_text(row->event.name));
        json_add(object, "alias", json_text(row->alias));
        json_add(object, "kind", json_text(kinds[row->event.type].name));
        json_add(object, "description", json_text(row->help));
        json_add(object, "works", json_object_new_boolean(!row->refusal));
        json_add(object, "user_only", json_object_new_boolean(row->is_user_only));
        json_add(object, "reason", json_text(row->refusal));
        json_object_array_add(events, object);
    }
    json_begin(out);
    json_put_field("events", events, out);
    json_end(out);
}
