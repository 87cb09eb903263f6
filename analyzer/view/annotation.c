#include "analyzer/view/annotation.h"
#include "analyzer/util/adjacency.h"
#include "analyzer/util/pair_map.h"

// Stretches without cost up to this long are shown whole. Longer ones keep their ends.
enum { LONGEST_COLD_SOURCE = 20, LONGEST_COLD_CODE = 40, CONTEXT = 4, TAB = 8 };

struct source {
    const char *path; // In the annotator's pool.
    struct text_file text;
    const char *fault; // NULL if it was read.
    bool is_stale;
};

struct annotator {
    const struct view *view;
    struct annotation_options options;
    struct view_listing listing;
    struct adjacency lines_of_row;
    ARRAY(struct source) sources;
    struct pair_map source_by_path;
    struct string_pool strings;
};

// The listing's entries for one row, in order.
struct costly_lines {
    ARRAY(const struct listing_line *) lines;
    size_t next;
};

struct annotator *annotator_create(const struct view *view, struct annotation_options options)
{
    struct annotator *annotator = xcalloc(1, sizeof *annotator);
    annotator->view = view;
    annotator->options = options;
    annotator->listing = view_listing_create(view, options.with_code ? LISTING_BY_ADDRESS : LISTING_BY_ROW);
    size_t count = annotator->listing.lines.count;
    AUTO_FREE struct edge *edges = xcalloc(count, sizeof *edges);
    for (uint32_t i = 0; i < count; i++)
        edges[i] = (struct edge){annotator->listing.lines.items[i].row, i};
    annotator->lines_of_row = adjacency_of(edges, count, view->rows.count);
    return annotator;
}

void annotator_free(struct annotator *annotator)
{
    ARRAY_EACH (source, annotator->sources)
        text_file_free(&source->text);
    free(annotator->sources.items);
    pair_map_free(&annotator->source_by_path);
    pool_free(&annotator->strings);
    adjacency_free(&annotator->lines_of_row);
    view_listing_free(&annotator->listing);
    free(annotator);
}

static const char *printable(struct annotation *annotation, const char *text)
{
    return text ? pool_take(&annotation->strings, text_clean(text)) : NULL;
}

static void add_note(struct annotation *annotation, const char *first, const char *second)
{
    AUTO_FREE char *joined = concat(first, second, NULL);
    const char *note = printable(annotation, joined);
    ARRAY_EACH (known, annotation->notes)
        if (*known == note)
            return;
    ARRAY_PUSH(annotation->notes, note);
}

// The result lasts until the next call.
static const struct text_file *source_of(struct annotator *annotator, struct annotation *annotation,
                                         const char *path)
{
    uint32_t module = annotation->row->function->module;
    const char *key = pool_copy(&annotator->strings, path);
    uint32_t index =
        pair_map_intern(&annotator->source_by_path, (uintptr_t)key, module, annotator->sources.count);
    if (index == annotator->sources.count) {
        struct source source = {.path = key};
        struct error err;
        if (!view_read_source(annotator->view, path, module, &source.text, &source.is_stale, &err))
            source.fault = pool_copy(&annotator->strings, err.text);
        ARRAY_PUSH(annotator->sources, source);
    }
    const struct source *source = &annotator->sources.items[index];
    if (source->fault) {
        add_note(annotation, "The source cannot be shown: ", source->fault);
    } else if (source->is_stale) {
        annotation->is_stale = true;
        add_note(
            annotation, lbasename(path),
            " is newer than the build that was profiled, so its lines may have moved. Build and run again.");
    }
    return &source->text;
}

static const char *without_tabs(struct annotation *annotation, const char *line)
{
    ARRAY(char) text = {0};
    for (size_t column = 0; *line; line++)
        if (*line == '\t') {
            do
                ARRAY_PUSH(text, ' ');
            while (++column % TAB);
        } else {
            ARRAY_PUSH(text, *line);
            column += ((unsigned char)*line & 0xc0) != 0x80;
        }
    while (text.count && text.items[text.count - 1] == ' ')
        text.count--;
    ARRAY_PUSH(text, '\0');
    const char *result = printable(annotation, text.items);
    free(text.items);
    return result;
}

static void add_line(struct annotation *annotation, const struct text_file *source, const char *file,
                     uint32_t line)
{
    bool has_text = line && line <= source->count;
    ARRAY_PUSH(
        annotation->entries,
        (struct annotation_entry){.kind = ANNOTATION_LINE,
                                  .text = has_text ? without_tabs(annotation, source->lines[line - 1]) : NULL,
                                  .file = printable(annotation, file),
                                  .line = line});
}

static void add_heading(struct annotation *annotation, const char *text)
{
    ARRAY_PUSH(annotation->entries,
               (struct annotation_entry){.kind = ANNOTATION_HEADING, .text = printable(annotation, text)});
}

// Gives the cost to the last entry.
static void charge(const struct annotator *annotator, struct annotation *annotation,
                   const struct listing_line *line)
{
    struct annotation_entry *entry = &annotation->entries.items[annotation->entries.count - 1];
    const struct listing_costs *costs = &annotator->listing.costs;
    uint32_t time = view_time(annotator->view)->index;
    cost_add(&entry->self, line->self);
    cost_add(&entry->total, line->total);
    entry->self_ns += costs_amount(&costs->self, time, line->id);
    entry->total_ns += costs_amount(&costs->total, time, line->id);
    misses_add(&entry->misses, misses_at(annotator->view->profile, &costs->own, line->id));
    if (!entry->calls.count)
        entry->calls.first = annotation->calls.count;
    // Only the addresses of one instruction or line can repeat a callee.
    size_t first = entry->calls.first, end = annotation->calls.count;
    for (uint32_t i = 0; i < line->calls.count; i++) {
        const struct listing_call *call = &annotator->listing.calls.items[line->calls.first + i];
        size_t same = first;
        while (same < end && annotation->calls.items[same].callee != call->callee)
            same++;
        if (same == end) {
            same = annotation->calls.count;
            ARRAY_PUSH(annotation->calls,
                       (struct annotation_call){call->callee, .through_library = call->through_library});
            entry->calls.count++;
        }
        struct annotation_call *sum = &annotation->calls.items[same];
        sum->amount += call->total.amount;
        sum->ns += costs_amount(&costs->calls, time, call->id);
        sum->calls = profile_count_sum(sum->calls, call->calls);
        sum->counted |= call->counted;
    }
}

static size_t indentation(const char *line)
{
    return strspn(line, " \t\r\f");
}

static bool closes_block(const char *line)
{
    line += indentation(line);
    return *line == '}' || strncasecmp(line, "end", 3) == 0;
}

// Debug information does not say where a function ends, but its indentation does.
static uint32_t last_line_of(const struct text_file *source, uint32_t first, uint32_t last_costly)
{
    if (last_costly > source->count)
        return last_costly;
    size_t outer = indentation(source->lines[first - 1]);
    const char *text = source->lines[last_costly - 1];
    if (indentation(text) <= outer && (closes_block(text) || strchr(text, '}')))
        return last_costly;
    uint32_t last = last_costly;
    for (uint32_t line = last_costly + 1; line <= source->count; line++) {
        text = source->lines[line - 1];
        char start = text[indentation(text)];
        if (!start || start == '#')
            continue;
        if (indentation(text) <= outer && start != '{')
            return closes_block(text) ? line : last;
        last = line;
    }
    return last;
}

// Adds the function's part of a file, and uses up that file's costs.
static void add_file(struct annotator *annotator, struct annotation *annotation, struct costly_lines *costs,
                     const char *file)
{
    const struct profile_function *function = annotation->row->function;
    bool is_home = file == function->file && function->line;
    uint32_t first = is_home ? function->line : UINT32_MAX, last = is_home ? function->line : 0;
    size_t end = costs->next;
    for (; end < costs->lines.count && costs->lines.items[end]->file == file; end++) {
        first = MIN(first, costs->lines.items[end]->line);
        last = MAX(last, costs->lines.items[end]->line);
    }
    const struct text_file *source = source_of(annotator, annotation, file);
    if (source->bytes && last > source->count && !annotation->is_stale) {
        annotation->is_stale = true;
        add_note(annotation, lbasename(file), " has fewer lines than the source that was compiled.");
    }
    if (is_home)
        last = last_line_of(source, function->line, last);
    if (!is_home || annotation->entries.count)
        add_heading(annotation, file);
    for (uint64_t line = first; line <= last; line++) {
        // Past the end of the text, only the lines with costs are worth showing.
        if (line > source->count) {
            if (costs->next == end)
                break;
            line = costs->lines.items[costs->next]->line;
        }
        add_line(annotation, source, file, line);
        while (costs->next < end && costs->lines.items[costs->next]->line == line)
            charge(annotator, annotation, costs->lines.items[costs->next++]);
    }
}

static void add_unplaced(const struct annotator *annotator, struct annotation *annotation,
                         const struct costly_lines *costs)
{
    if (costs->lines.count)
        ARRAY_PUSH(annotation->entries, (struct annotation_entry){.kind = ANNOTATION_UNPLACED});
    ARRAY_EACH (line, costs->lines)
        charge(annotator, annotation, *line);
}

static void add_source(struct annotator *annotator, struct annotation *annotation,
                       const struct costly_lines *all)
{
    const struct profile_function *function = annotation->row->function;
    struct costly_lines home = {0}, others = {0}, unplaced = {0};
    ARRAY_EACH (line, all->lines) {
        struct costly_lines *part = !(*line)->line                    ? &unplaced
                                    : (*line)->file == function->file ? &home
                                                                      : &others;
        ARRAY_PUSH(part->lines, *line);
    }
    if (home.lines.count || (function->file && function->line))
        add_file(annotator, annotation, &home, function->file);
    while (others.next < others.lines.count)
        add_file(annotator, annotation, &others, others.lines.items[others.next]->file);
    AUTO_FREE char *remedy =
        xasprintf("Use --asm, or %s.", profile_remedy_for_lines(annotator->view->profile, function->module));
    if (!function->file && !others.lines.count)
        add_note(annotation, "There are no source lines for this code. ",
                 annotator->options.with_code ? NULL
                 : function->is_library       ? "--asm shows its instructions."
                                              : remedy);
    add_unplaced(annotator, annotation, &unplaced);
    free(home.lines.items);
    free(others.lines.items);
    free(unplaced.lines.items);
}

static int by_address(const void *left, const void *right)
{
    return COMPARE((*(const struct listing_line *const *)left)->address,
                   (*(const struct listing_line *const *)right)->address);
}

static void add_instructions(struct annotator *annotator, struct annotation *annotation,
                             const struct machine_code *code, struct costly_lines *costs)
{
    struct costly_lines unplaced = {0};
    const struct machine_instruction *last = &(struct machine_instruction){0};
    ARRAY_EACH (at, code->instructions) {
        if (at->symbol != last->symbol)
            add_heading(annotation, at->symbol ? at->symbol : "");
        else if (at->address != last->end && last->end)
            ARRAY_PUSH(annotation->entries, (struct annotation_entry){.kind = ANNOTATION_GAP});
        if (at->file && at->line &&
            (at->symbol != last->symbol || at->file != last->file || at->line != last->line))
            add_line(annotation, source_of(annotator, annotation, at->file), at->file, at->line);
        ARRAY_PUSH(annotation->entries,
                   (struct annotation_entry){.kind = ANNOTATION_INSTRUCTION,
                                             .text = without_tabs(annotation, at->text),
                                             .file = printable(annotation, at->file),
                                             .line = at->line,
                                             .address = at->address,
                                             .inlined = printable(annotation, at->inlined)});
        for (; costs->next < costs->lines.count && costs->lines.items[costs->next]->address < at->end;
             costs->next++)
            if (costs->lines.items[costs->next]->address >= at->address)
                charge(annotator, annotation, costs->lines.items[costs->next]);
            else
                ARRAY_PUSH(unplaced.lines, costs->lines.items[costs->next]);
        last = at;
    }
    while (costs->next < costs->lines.count)
        ARRAY_PUSH(unplaced.lines, costs->lines.items[costs->next++]);
    add_unplaced(annotator, annotation, &unplaced);
    free(unplaced.lines.items);
}

// Without the code, the source is the next best.
static void add_code(struct annotator *annotator, struct annotation *annotation, struct costly_lines *costs)
{
    size_t count = costs->lines.count;
    struct costly_lines sorted = {0};
    ARRAY_EACH (line, costs->lines)
        ARRAY_PUSH(sorted.lines, *line);
    ARRAY_SORT(sorted.lines, by_address);
    AUTO_FREE uint64_t *addresses = xcalloc(count, sizeof *addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = sorted.lines.items[i]->address;

    struct machine_code code;
    struct error err;
    if (machine_code_read(annotator->view->profile, annotation->row->function, addresses, count, &code,
                          &err)) {
        add_instructions(annotator, annotation, &code, &sorted);
    } else {
        add_note(annotation, "The instructions cannot be shown: ", err.text);
        add_source(annotator, annotation, costs);
    }
    machine_code_free(&code);
    free(sorted.lines.items);
}

static void add_executions(const struct profile *profile, struct annotation *annotation)
{
    ARRAY_EACH (entry, annotation->entries) {
        const char *file = entry->file ? profile_text(profile, entry->file) : NULL;
        const struct profile_line *line = profile_line_at(profile, annotation->row->id, file, entry->line);
        entry->is_counted = line && entry->kind == ANNOTATION_LINE;
        entry->executions = entry->is_counted ? line->executions : 0;
        annotation->is_counted |= entry->is_counted;
    }
}

static bool is_cold(const struct annotation_entry *entry)
{
    return entry->kind != ANNOTATION_HEADING && !entry->calls.count && entry->total.amount == 0 &&
           !entry->misses.of[MISS_L1].count && !entry->misses.of[MISS_BRANCH].count;
}

static void close_gaps(struct annotation *annotation, size_t longest)
{
    struct annotation_entry *entries = annotation->entries.items;
    size_t kept = 0;
    for (size_t i = 0, cold_end = 0; i < annotation->entries.count; i++) {
        bool starts_stretch = i >= cold_end;
        while (starts_stretch && (cold_end = MAX(cold_end, i)) < annotation->entries.count &&
               is_cold(&entries[cold_end]))
            cold_end++;
        if (starts_stretch && cold_end - i > longest) {
            memmove(&entries[kept], &entries[i], CONTEXT * sizeof *entries);
            kept += CONTEXT;
            entries[kept++] = (struct annotation_entry){.kind = ANNOTATION_GAP};
            i = cold_end - CONTEXT;
        }
        entries[kept++] = entries[i];
    }
    annotation->entries.count = kept;
}

struct annotation annotation_create(struct annotator *annotator, uint32_t row)
{
    struct annotation annotation = {.row = &annotator->view->rows.items[row]};
    struct costly_lines costs = {0};
    for (uint32_t i = annotator->lines_of_row.first[row]; i < annotator->lines_of_row.first[row + 1]; i++)
        ARRAY_PUSH(costs.lines, &annotator->listing.lines.items[annotator->lines_of_row.targets[i]]);
    if (annotator->options.with_code)
        add_code(annotator, &annotation, &costs);
    else
        add_source(annotator, &annotation, &costs);
    if (!annotator->options.with_code)
        add_executions(annotator->view->profile, &annotation);
    if (!annotator->options.all)
        close_gaps(&annotation, annotator->options.with_code ? LONGEST_COLD_CODE : LONGEST_COLD_SOURCE);
    free(costs.lines.items);
    return annotation;
}

void annotation_free(struct annotation *annotation)
{
    free(annotation->entries.items);
    free(annotation->calls.items);
    free(annotation->notes.items);
    pool_free(&annotation->strings);
}
