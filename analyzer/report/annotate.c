#include "analyzer/report/annotate.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/simulated.h"
#include "analyzer/report/text.h"

#include <inttypes.h>
#include <limits.h>

enum { BAR = 4, FIGURES = 24, COUNTS = 24, MOST_CALLS = 5 };

struct printer {
    const struct view *view;
    const struct annotation *annotation;
    struct annotation_options options;
    struct terminal terminal;
    int margin, room; // Where the text starts, and how wide it may be.
    FILE *out;
};

static void put_styled(const struct printer *printer, enum terminal_style style, const char *text, int room)
{
    fputs(terminal_style(printer->terminal, style), printer->out);
    words_put_cut(printer->out, text, room);
    fprintf(printer->out, "%s\n", terminal_style(printer->terminal, STYLE_PLAIN));
}

static struct word amount_or_blank(const struct view *view, double amount)
{
    return amount >= 0.5 ? word_amount(view->metric, amount) : (struct word){""};
}

// The last cache has a column only where it is asked for, to leave room for the source.
static bool shows_misses(const struct printer *printer, enum miss_kind kind)
{
    return misses_are_known(printer->view->profile, kind) &&
           (kind != MISS_LL || printer->options.all || starts_with(printer->view->metric->name, "LLC-"));
}

// With NULL for the entry, the headings.
static void put_misses(const struct printer *printer, const struct annotation_entry *entry)
{
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        if (shows_misses(printer, kind))
            fprintf(printer->out, " %*s", MISSES_WIDTH,
                    !entry                         ? word_misses_heading(kind).text
                    : entry->misses.of[kind].count ? word_misses(entry->misses.of[kind]).text
                                                   : "");
}

static void put_figures(const struct printer *printer, const struct annotation_entry *entry)
{
    const struct view *view = printer->view;
    double self = entry->self.amount, total = entry->total.amount;
    double share = view_share(view, &entry->total);
    terminal_put_bar(printer->terminal, share, BAR, printer->out);
    fprintf(printer->out, "%s%6s%s %8s %8s", terminal_style(printer->terminal, terminal_heat(share)),
            total > 0 ? word_percent(share).text : "", terminal_style(printer->terminal, STYLE_PLAIN),
            amount_or_blank(view, self).text, amount_or_blank(view, total - self).text);
    put_misses(printer, entry);
    if (!printer->annotation->is_counted)
        return;
    bool has_rate = entry->is_counted && entry->executions && entry->total_ns > 0;
    fprintf(printer->out, " %14s %8s", entry->is_counted ? word_count(entry->executions).text : "",
            has_rate ? word_short_duration(entry->total_ns / (double)entry->executions).text : "");
}

static void put_call(const struct printer *printer, const struct annotation_call *call, int indent)
{
    const struct view *view = printer->view;
    const struct profile_function *callee = call->callee;
    double amount = call->amount;
    struct word calls = call->counted ? word_plural(call->calls, "call") : (struct word){""};
    AUTO_FREE char *facts =
        concat(call->counted || amount > 0 ? ": " : "", calls.text, call->counted && amount > 0 ? ", " : "",
               amount > 0 && view_is_estimated(view) ? "~" : "", amount_or_blank(view, amount).text,
               call->through_library ? ", through a library" : "", NULL);
    fprintf(printer->out, "%*s%s-> ", printer->margin + indent, "",
            terminal_style(printer->terminal, STYLE_CYAN));
    words_put_name(printer->out, profile_label(callee), printer->room - indent - 3 - words_width(facts));
    fprintf(printer->out, "%s%s\n", facts, terminal_style(printer->terminal, STYLE_PLAIN));
}

// The calls of the user's own functions are all shown; the STL's may be dozens to a line.
static void put_calls(const struct printer *printer, const struct annotation_entry *entry)
{
    int indent = entry->text ? (int)MIN(strspn(entry->text, " "), 24) + 2 : 0;
    uint32_t left_out = 0;
    for (uint32_t i = 0; i < entry->calls.count; i++) {
        const struct annotation_call *call = &printer->annotation->calls.items[entry->calls.first + i];
        if (entry->inlined && !call->counted)
            continue;
        if (i < MOST_CALLS || !call->callee->is_library || printer->options.all)
            put_call(printer, call, indent);
        else
            left_out++;
    }
    if (left_out)
        fprintf(printer->out, "%*s-> %s: --all\n", printer->margin + indent, "",
                word_plural(left_out, "more library function").text);
}

static void put_entry(const struct printer *printer, const struct annotation_entry *entry, int place_width)
{
    FILE *out = printer->out;
    if (entry->kind == ANNOTATION_HEADING || entry->kind == ANNOTATION_GAP) {
        fprintf(out, "%*s", printer->margin, "");
        put_styled(printer, STYLE_DIM, entry->kind == ANNOTATION_GAP ? "..." : entry->text, printer->room);
        return;
    }
    put_figures(printer, entry);
    if (entry->kind == ANNOTATION_INSTRUCTION) {
        AUTO_FREE char *text = entry->inlined ? xasprintf("    %-32s  (in %s)", entry->text, entry->inlined)
                                              : concat("    ", entry->text, NULL);
        fprintf(out, " %*" PRIx64 ": ", place_width, entry->address);
        put_styled(printer, STYLE_PLAIN, text, printer->room);
    } else if (entry->kind == ANNOTATION_LINE) {
        const char *text = entry->text ? entry->text : "";
        fprintf(out, " %*" PRIu32 "%s", place_width, entry->line, *text ? "  " : "");
        put_styled(printer, printer->options.with_code ? STYLE_BOLD : STYLE_PLAIN,
                   text + (printer->options.with_code ? strspn(text, " ") : 0), printer->room);
    } else {
        fprintf(out, " %*s  (place unknown)\n", place_width, "");
    }
    put_calls(
        printer,
        entry->kind == ANNOTATION_INSTRUCTION
            ? &(struct annotation_entry){.text = "    ", .calls = entry->calls, .inlined = entry->inlined}
            : entry);
}

static void put_title(const struct view *view, const struct view_row *row, FILE *out)
{
    const struct profile_function *function = row->function;
    bool is_event = metric_is_event(view->metric);
    AUTO_FREE char *place = words_row_place(view, row);
    AUTO_FREE char *calls = concat(", ", word_plural(function->calls, "call").text,
                                   function->calls_exact ? NULL : " besides inlined ones", NULL);
    AUTO_FREE char *title =
        xasprintf("%s%s%s%s: %s%s%s%s (%s) with its callees%s", profile_label(function), *place ? " (" : "",
                  place, *place ? ")" : "", view_is_estimated(view) ? "~" : "",
                  word_total(view->metric, row->total.amount, row->function->is_cut_short).text,
                  is_event ? " " : "", is_event ? word_metric(view->metric).text : "",
                  word_percent(view_share(view, &row->total)).text, function->counted ? calls : "");
    words_put_title(out, title);
}

static void put_annotation(const struct view *view, const struct annotation *annotation,
                           struct annotation_options options, FILE *out)
{
    struct printer printer = {view, annotation, options, terminal_of(out), .out = out};
    int place_width = strlen("line"), bar = printer.terminal.width ? BAR : 0;
    ARRAY_EACH (entry, annotation->entries)
        place_width = MAX(place_width, MAX(snprintf(NULL, 0, "%" PRIx64, entry->address),
                                           snprintf(NULL, 0, "%" PRIu32, entry->line)));
    printer.margin = bar + FIGURES + (annotation->is_counted ? COUNTS : 0) + 1 + place_width + 2;
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
        printer.margin += shows_misses(&printer, kind) ? 1 + MISSES_WIDTH : 0;
    printer.room = printer.terminal.width && !options.all ? printer.terminal.width - printer.margin : INT_MAX;

    put_title(view, annotation->row, out);
    ARRAY_EACH (note, annotation->notes)
        words_put_warning(out, *note);
    fprintf(out, "%*s%6s %8s %8s", bar, "", "share", "self",
            view_is_estimated(view) ? "~callees" : "callees");
    put_misses(&printer, NULL);
    if (annotation->is_counted)
        fprintf(out, " %14s %8s", "executions", "each");
    fprintf(out, " %*s\n", place_width, "line");
    ARRAY_EACH (entry, annotation->entries)
        put_entry(&printer, entry, place_width);
}

void annotate_text(const struct view *view, struct annotation_options options, const uint32_t *rows,
                   size_t count, FILE *out)
{
    AUTO_RESULT result = result_of_view(view);
    text_put_header(&result, "", out);
    struct annotator *annotator = annotator_create(view, options);
    for (size_t i = 0; i < count; i++) {
        struct annotation annotation = annotation_create(annotator, rows[i]);
        put_annotation(view, &annotation, options, out);
        annotation_free(&annotation);
    }
    annotator_free(annotator);
}

static json *call_as_json(const struct annotation_call *call)
{
    json *object = json_object_new_object();
    json_add(object, "callee", json_text(call->callee->name));
    json_add(object, "callee_label", json_text(profile_label(call->callee)));
    json_add(object, "calls", json_count_if(call->counted, call->calls));
    json_add(object, "seconds", json_seconds(call->ns));
    json_add(object, "amount", json_amount(call->amount));
    json_add(object, "through_library", json_object_new_boolean(call->through_library));
    return object;
}

static json *entry_as_json(const struct view *view, const struct annotation *annotation,
                           const struct annotation_entry *entry)
{
    json *object = json_object_new_object(), *calls = json_object_new_array();
    json_add(object, "file", json_text(entry->file));
    json_add(object, "line", json_count_if(entry->line, entry->line));
    json_add(object, "address", json_count_if(entry->kind == ANNOTATION_INSTRUCTION, entry->address));
    json_add(object, "text", json_text(entry->text));
    json_add(object, "self_seconds", json_seconds(entry->self_ns));
    json_add(object, "callee_seconds", json_seconds(MAX(entry->total_ns - entry->self_ns, 0)));
    json_add(object, "self_amount", json_amount(entry->self.amount));
    json_add(object, "callee_amount", json_amount(MAX(entry->total.amount - entry->self.amount, 0)));
    if (misses_any_known(view->profile)) {
        json *counts = json_object_new_object();
        for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++)
            if (misses_are_known(view->profile, kind))
                json_add(counts, miss_kind_name(kind), json_amount(entry->misses.of[kind].count));
        json_add(object, "misses", counts);
        json_add(object, "miss_percents", json_miss_rates(view->profile, entry->misses));
    }
    json_add(object, "total_percent", json_real(view_share(view, &entry->total)));
    json_add(object, "executions", json_count_if(entry->is_counted, entry->executions));
    for (uint32_t i = 0; i < entry->calls.count; i++)
        json_object_array_add(calls, call_as_json(&annotation->calls.items[entry->calls.first + i]));
    json_add(object, "calls", calls);
    return object;
}

static json *annotation_as_json(const struct view *view, const struct annotation *annotation)
{
    json *object = json_object_new_object(), *lines = json_object_new_array();
    json_add(object, "id", json_count_if(true, annotation->row->id));
    json_add(object, "name", json_text(annotation->row->function->name));
    json_add(object, "label", json_text(profile_label(annotation->row->function)));
    json_add(object, "stale", json_object_new_boolean(annotation->is_stale));
    json_add(object, "warnings", JSON_TEXTS(annotation->notes));
    ARRAY_EACH (entry, annotation->entries)
        if (entry->kind != ANNOTATION_HEADING && entry->kind != ANNOTATION_GAP)
            json_object_array_add(lines, entry_as_json(view, annotation, entry));
    json_add(object, "lines", lines);
    return object;
}

void annotate_json(const struct view *view, struct annotation_options options, const uint32_t *rows,
                   size_t count, FILE *out)
{
    options.all = true;
    struct annotator *annotator = annotator_create(view, options);
    json_begin(out);
    json_put_field("estimated", json_object_new_boolean(view_is_estimated(view)), out);
    json_put_field("metric", json_metric(view->metric), out);
    json_begin_list("functions", out);
    for (size_t i = 0; i < count; i++) {
        struct annotation annotation = annotation_create(annotator, rows[i]);
        json_put_item(i, annotation_as_json(view, &annotation), out);
        annotation_free(&annotation);
    }
    json_end_list(count, out);
    json_end(out);
    annotator_free(annotator);
}
