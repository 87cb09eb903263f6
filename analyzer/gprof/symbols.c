#include "analyzer/gprof/symbols.h"

#include "analyzer/gprof/records.h"
#include "analyzer/symbols/raw.h"
#include "analyzer/util/text.h"

#include <ctype.h>

// Past the groups ".1", ".clone.1" and ".constprop.1" that begin at `dot`; NULL if anything else is there.
static const char *skip_tolerated_suffixes(const char *dot)
{
    while (*dot == '.') {
        if (starts_with(dot, ".clone.") || starts_with(dot, ".constprop."))
            dot = strchr(dot + 1, '.');
        size_t digits = strspn(dot + 1, "0123456789");
        if (digits == 0)
            return NULL;
        dot += 1 + digits;
    }
    return *dot ? NULL : dot;
}

// After a name with a suffix that it tolerates, gprof goes on to judge the next one in the string table.
static bool gprof_likes_static_name(const struct raw_symbol *raw)
{
    if (!raw->name[0] || starts_with(raw->name, "__gnu_compiled") ||
        starts_with(raw->name, "___gnu_compiled"))
        return false;
    for (const char *at = raw->name; at < raw->strings_end; at++) {
        at += strcspn(at, ".$");
        if (*at != '.')
            return *at != '$';
        at = skip_tolerated_suffixes(at);
        if (!at)
            return false;
    }
    return true;
}

// libbfd takes no static symbol of a Windows program for a function, so gprof gives its calls to a neighbour.
static bool is_function(const struct gprof_table *table, const struct raw_symbol *raw)
{
    return raw->is_function || (!table->options->strict && !module_info(table->module)->is_elf &&
                                raw->nm_class == 't' && raw->name[0] != '.');
}

static bool gprof_keeps(const struct gprof_table *table, const struct raw_symbol *raw)
{
    if (raw->is_debugging)
        return false;
    if (raw->nm_class == 'T' || raw->nm_class == 'W')
        return true;
    char prefix = module_info(table->module)->symbol_prefix;
    return raw->nm_class == 't' && !table->options->no_statics && gprof_likes_static_name(raw) &&
           (!prefix || raw->name[0] == prefix) &&
           (is_function(table, raw) || !table->options->only_functions);
}

static bool deserves_restoring(const struct gprof_table *table, const struct raw_symbol *raw)
{
    return !table->options->strict && !table->options->no_statics && raw->nm_class == 't' &&
           is_function(table, raw) && raw->name[0];
}

void gprof_find_place(struct gprof_table *table, struct gprof_symbol *symbol)
{
    struct raw_line line;
    if (raw_line_at(table->module, symbol->address, &line))
        gprof_symbol_place(table, symbol, line.file, line.line);
}

static void add_functions(struct gprof_table *table)
{
    size_t count;
    const struct raw_symbol *raws = raw_symbols(table->module, &count);
    for (size_t i = 0; i < count; i++) {
        const struct raw_symbol *raw = &raws[i];
        bool kept = gprof_keeps(table, raw);
        if (!kept && !deserves_restoring(table, raw))
            continue;
        // With -R, a file's first function stands for all of them.
        const struct gprof_mapping *mapping = gprof_map_find(&table->map, raw->name);
        if (mapping && !mapping->is_first)
            continue;
        struct gprof_symbol symbol = gprof_symbol_new(mapping ? mapping->file : raw->name, raw->address);
        symbol.is_file = mapping != NULL;
        symbol.is_function = is_function(table, raw);
        symbol.is_static = raw->nm_class == 't';
        symbol.is_restored = !kept;
        if (!table->lacks_places)
            gprof_find_place(table, &symbol);
        ARRAY_PUSH(table->symbols, symbol);
    }
}

static void add_stubs(struct gprof_table *table)
{
    size_t count;
    const struct symbol *symbols = module_symbols(table->module, &count);
    for (size_t i = 0; i < count; i++) {
        if (!symbols[i].is_plt)
            continue;
        struct gprof_symbol stub = gprof_symbol_new(symbols[i].name, symbols[i].start);
        stub.is_function = stub.is_restored = true;
        ARRAY_PUSH(table->symbols, stub);
    }
}

// Takes nm's lines "ADDRESS LETTER NAME" for code, and passes over all others.
static bool add_listed_functions(struct gprof_table *table, const char *path, struct error *err)
{
    struct text_file file;
    if (!text_file_read(path, &file, err))
        return false;
    for (size_t i = 0; i < file.count; i++) {
        char *rest;
        const char *address = strtok_r(file.lines[i], " \t", &rest);
        const char *letter = strtok_r(NULL, " \t", &rest);
        const char *name = strtok_r(NULL, " \t", &rest);
        if (!name || !isxdigit((unsigned char)*address) || (strcmp(letter, "t") && strcmp(letter, "T")))
            continue;
        struct gprof_symbol symbol =
            gprof_symbol_new(gprof_table_keep(table, xstrdup(name)), strtoull(address, NULL, 16));
        symbol.is_function = true;
        symbol.is_static = *letter == 't';
        ARRAY_PUSH(table->symbols, symbol);
    }
    text_file_free(&file);
    if (table->symbols.count == 0)
        return error_set(
            err, "%s: no function is listed; -S needs lines like nm's \"0000000000001139 T main\"", path);
    return true;
}

static int leading_underscores(const char *name)
{
    return name[0] != '_' ? 0 : name[1] != '_' ? 1 : 2;
}

// By address, and at one address the preferred symbol first.
static int compare_symbols(const struct gprof_symbol *a, const struct gprof_symbol *b)
{
    return COMPARE(a->address, b->address)        ?: a->is_restored - b->is_restored
           ?: a->is_static - b->is_static         ?: b->is_function - a->is_function
           ?: leading_underscores(a->name) - leading_underscores(b->name);
}

static int compare_symbol_pointers(const void *left, const void *right)
{
    const struct gprof_symbol *a = *(void *const *)left, *b = *(void *const *)right;
    return compare_symbols(a, b) ?: COMPARE(a, b);
}

// Symbols arrive in order. Each one's size is ignored: it reaches to the next, and a function goes on
// reaching over the lines that are added later.
static void append_symbol(struct gprof_table *table, const struct gprof_symbol *symbol)
{
    if (table->symbols.count) {
        struct gprof_symbol *last = &table->symbols.items[table->symbols.count - 1];
        if (last->address == symbol->address)
            return;
        last->last_address = last->last_address ?: symbol->address - 1;
    }
    ARRAY_PUSH(table->symbols, *symbol);
    ARRAY_PUSH(table->addresses, symbol->address);
    table->symbol_count = table->symbols.count;
}

// Empties the table, and hands its symbols to the caller.
static struct gprof_symbol *take_symbols(struct gprof_table *table, size_t *count)
{
    struct gprof_symbol *symbols = table->symbols.items;
    *count = table->symbols.count;
    table->symbols.items = NULL;
    table->symbols.count = table->symbols.capacity = 0;
    table->symbol_count = table->addresses.count = 0;
    return symbols;
}

static void end_last_symbol(struct gprof_table *table)
{
    struct gprof_symbol *last = table->symbols.count ? &table->symbols.items[table->symbols.count - 1] : NULL;
    if (last && !last->last_address)
        last->last_address = module_info(table->module)->text_end - 1;
}

static void sort_symbols(struct gprof_table *table)
{
    size_t count;
    AUTO_FREE struct gprof_symbol *symbols = take_symbols(table, &count);
    AUTO_FREE const struct gprof_symbol **order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &symbols[i];
    qsort(order, count, sizeof *order, compare_symbol_pointers);
    for (size_t i = 0; i < count; i++)
        append_symbol(table, order[i]);
    end_last_symbol(table);
}

static void mark_range(const struct gprof_table *table, bool *used, uint64_t first, uint64_t last)
{
    uint32_t symbol = gprof_symbol_at(table, last);
    if (symbol == GPROF_NONE)
        return;
    used[symbol] = true;
    while (symbol > 0 && table->symbols.items[symbol].address > first)
        used[--symbol] = true;
}

static void mark_used(const struct gprof_table *table, bool *used, const struct gmon_file *file)
{
    for (const struct gmon_classic_arc *arc = file->arcs; arc && arc < file->arcs + file->arc_count; arc++) {
        mark_range(table, used, arc->from, arc->from);
        mark_range(table, used, arc->to, arc->to);
    }
    for (size_t i = 0; i < file->histogram_count; i++) {
        const struct gmon_histogram *histogram = &file->histograms[i];
        double scale = gprof_histogram_scale(histogram);
        for (uint32_t bin = 0; bin < histogram->bin_count; bin++)
            if (histogram->bins[bin])
                mark_range(table, used, 2 * gprof_bin_start(histogram->low, scale, bin),
                           2 * gprof_bin_start(histogram->low, scale, bin + 1) - 1);
    }
}

// The graph's index numbers count every symbol, so one restored without need would change a report that
// gprof has right.
static void drop_idle_restored(struct gprof_table *table, struct gmon_file *const *files, size_t file_count)
{
    AUTO_FREE bool *used = xcalloc(table->symbol_count, sizeof *used);
    for (size_t i = 0; i < file_count; i++)
        mark_used(table, used, files[i]);

    bool idle_functions_matter = table->options->show_unused || table->options->static_calls;
    size_t count;
    AUTO_FREE struct gprof_symbol *symbols = take_symbols(table, &count);
    for (size_t i = 0; i < count; i++) {
        symbols[i].last_address = 0;
        if (!symbols[i].is_restored || used[i] || (idle_functions_matter && symbols[i].is_static))
            append_symbol(table, &symbols[i]);
    }
    end_last_symbol(table);
}

static bool same_line(const struct raw_line *a, const struct raw_line *b)
{
    return a->file == b->file && a->function == b->function && a->line == b->line;
}

static void append_function(struct gprof_table *table, const struct gprof_symbol *function)
{
    if (function->address <= function->last_address)
        append_symbol(table, function);
}

static void add_lines(struct gprof_table *table)
{
    size_t function_count, line_count, next = 0;
    AUTO_FREE struct gprof_symbol *functions = take_symbols(table, &function_count);
    const struct raw_line *lines = raw_line_changes(table->module, &line_count), *previous = NULL;
    bool is_static = false;
    for (size_t i = 0; i < line_count; i++) {
        const struct raw_line *line = &lines[i];
        if (!line->file || (previous && same_line(previous, line)))
            continue;
        while (next < function_count && functions[next].address < line->address)
            append_function(table, &functions[next++]);
        bool at_entry = next < function_count && functions[next].address == line->address;
        if ((!previous || previous->function != line->function) && next + at_entry > 0)
            is_static = functions[next + at_entry - 1].is_static;
        previous = line;

        struct gprof_symbol symbol = gprof_symbol_new(line->function, line->address);
        symbol.is_static = is_static;
        symbol.is_restored = at_entry && functions[next].is_restored;
        gprof_symbol_place(table, &symbol, line->file, line->line);
        bool function_wins = at_entry && (compare_symbols(&functions[next], &symbol) < 0 ||
                                          (functions[next].is_function && !table->options->strict));
        append_symbol(table, function_wins ? &functions[next] : &symbol);
    }
    while (next < function_count)
        append_function(table, &functions[next++]);
    end_last_symbol(table);
}

bool gprof_load_symbols(struct gprof_table *table, bool with_lines, struct gmon_file *const *files,
                        size_t file_count, struct error *err)
{
    const struct gprof_options *options = table->options;
    if (options->symbol_file) {
        if (!add_listed_functions(table, options->symbol_file, err))
            return false;
        sort_symbols(table);
        return true;
    }

    if (options->strict)
        raw_keep_stray_lines(table->module);
    add_functions(table);
    if (table->symbols.count == 0)
        return error_set(err, "%s: has no symbols; link it without -s, and do not strip it",
                         module_info(table->module)->path);
    if (!options->strict)
        add_stubs(table);
    sort_symbols(table);
    if (!options->strict)
        drop_idle_restored(table, files, file_count);
    if (with_lines)
        add_lines(table);
    return true;
}
