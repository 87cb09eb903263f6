// -A: source files with execution counts in the margin.
#include "analyzer/gprof/print.h"
#include "analyzer/gprof/symspec.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"
#include "base/buffer.h"
#include "gmon/files.h"

#include <inttypes.h>

enum { MARGIN_WIDTH = 16 };

// A source line with code. The first symbol on it speaks for the others, and has their calls.
struct code_line {
    const struct gprof_symbol *symbol;
    uint64_t calls;
    bool is_shared;
};

struct listing {
    ARRAY(struct code_line) lines; // By line number.
    uint64_t calls;
};

struct annotator {
    struct gprof_table *table;
    FILE *out;
    uint64_t last_count; // What -x repeats. It carries over from file to file.
    size_t executable, executed;
};

static int compare_by_line(const void *left, const void *right)
{
    const struct gprof_symbol *a = ((const struct code_line *)left)->symbol;
    const struct gprof_symbol *b = ((const struct code_line *)right)->symbol;
    return COMPARE(a->line, b->line) ?: COMPARE(a, b);
}

static void join_symbols_of_a_line(struct listing *listing, bool is_counted)
{
    ARRAY_SORT(listing->lines, compare_by_line);
    struct code_line *last = listing->lines.items;
    ARRAY_EACH (line, listing->lines) {
        if (line->symbol->line != last->symbol->line)
            *++last = *line;
        else if (line != last)
            *last = (struct code_line){last->symbol, last->calls + (is_counted ? 0 : line->calls), true};
    }
    listing->lines.count = last - listing->lines.items + 1;
}

// One for each source.
static struct listing *gather_listings(const struct gprof_table *table)
{
    struct listing *listings = xcalloc(table->sources.count + 1, sizeof *listings);
    GPROF_EACH_SYMBOL (symbol, table) {
        if (symbol->source == GPROF_NONE || !gprof_is_chosen(table, symbol, SCOPE_SOURCE))
            continue;
        uint64_t count = table->sources.items[symbol->source].is_counted ? symbol->executions : symbol->calls;
        ARRAY_PUSH(listings[symbol->source].lines, (struct code_line){symbol, count, false});
    }
    for (size_t i = 0; i < table->sources.count; i++) {
        if (listings[i].lines.count > 0)
            join_symbols_of_a_line(&listings[i], table->sources.items[i].is_counted);
        ARRAY_EACH (line, listings[i].lines)
            listings[i].calls += line->calls;
    }
    return listings;
}

struct margin {
    struct buffer text;
    uint64_t sum;
};

static void add_count(struct margin *margin, uint64_t count, bool print)
{
    margin->sum += count;
    if (!print)
        return;
    if (margin->text.size > 0)
        buffer_append_text(&margin->text, ",");
    buffer_append_number(&margin->text, count);
}

static struct margin count_line(struct annotator *annotator, const struct code_line *line)
{
    const struct gprof_symbol *symbol = line->symbol;
    bool all_lines = annotator->table->options->all_lines;

    bool starts_in_earlier_block =
        line->is_shared || symbol->blocks.count == 0 || symbol->blocks.items[0].address > symbol->address;
    struct margin margin = {0};
    if (annotator->table->sources.items[symbol->source].is_counted) {
        add_count(&margin, line->calls, true);
        return margin;
    }
    if (symbol->is_function)
        annotator->last_count = line->calls;
    if (symbol->is_function || (all_lines && starts_in_earlier_block))
        add_count(&margin, annotator->last_count, true);
    ARRAY_EACH (block, symbol->blocks) {
        bool repeated = all_lines && margin.text.size > 0 && block->count == annotator->last_count;
        add_count(&margin, block->count, !repeated);
        annotator->last_count = block->count;
    }
    return margin;
}

static void print_margin(struct annotator *annotator, const struct code_line *line)
{
    struct margin margin = line ? count_line(annotator, line) : (struct margin){0};
    annotator->executable += line != NULL;
    if (margin.text.size == 0) {
        fprintf(annotator->out, "%*s", MARGIN_WIDTH, "");
        return;
    }
    annotator->executed += margin.sum || !annotator->table->sources.items[line->symbol->source].is_counted;
    bool is_rare = margin.sum < annotator->table->options->min_count;
    AUTO_FREE char *text = concat(is_rare ? "#####" : (char *)margin.text.data, " -> ", NULL);
    fprintf(annotator->out, "%*.*s", MARGIN_WIDTH, MARGIN_WIDTH, text);
    buffer_free(&margin.text);
}

// Form feeds divide many a source into pages, and do a terminal no harm.
static void print_source_line(const struct annotator *annotator, const char *text)
{
    bool as_is = annotator->table->options->strict || strcmp(text, "\f") == 0;
    AUTO_FREE char *clean = as_is ? NULL : text_clean_lines(text);
    fprintf(annotator->out, "%s\n", as_is ? text : clean);
}

static int compare_by_calls(const void *left, const void *right)
{
    const struct code_line *a = left, *b = right;
    return COMPARE(b->calls, a->calls) ?: compare_by_line(left, right);
}

static void print_busiest_lines(FILE *out, struct listing *listing, size_t length)
{
    fprintf(out, "\n\nTop %zu Lines:\n\n     Line      Count\n\n", length);
    ARRAY_SORT(listing->lines, compare_by_calls);
    for (size_t i = 0; i < MIN(length, listing->lines.count) && listing->lines.items[i].calls; i++)
        fprintf(out, "%9" PRIu32 " %10" PRIu64 "\n", listing->lines.items[i].symbol->line,
                listing->lines.items[i].calls);
}

static void print_summary(const struct annotator *annotator, uint64_t calls)
{
    double executable = annotator->executable;
    fprintf(annotator->out,
            "\nExecution Summary:\n\n"
            "%9zu   Executable lines in this file\n"
            "%9zu   Lines executed\n"
            "%9.2f   Percent of the file executed\n\n"
            "%9" PRIu64 "   Total number of line executions\n"
            "%9.2f   Average executions per line\n",
            annotator->executable, annotator->executed,
            executable ? 100.0 * annotator->executed / executable : 100, calls,
            executable ? calls / executable : 0);
}

static void print_listing(struct annotator *annotator, struct listing *listing, const struct text_file *text)
{
    annotator->executable = annotator->executed = 0;
    size_t next = 0;
    for (size_t i = 0; i < text->count; i++) {
        bool has_code = next < listing->lines.count && listing->lines.items[next].symbol->line == i + 1;
        print_margin(annotator, has_code ? &listing->lines.items[next++] : NULL);
        print_source_line(annotator, text->lines[i]);
    }
    if (annotator->table->options->table_length > 0)
        print_busiest_lines(annotator->out, listing, annotator->table->options->table_length);
    print_summary(annotator, listing->calls);
}

// Debug information can name anything, and a device or a pipe might never end.
static bool read_if_file(const char *path, struct text_file *text)
{
    struct error ignored;
    return file_kind_of(path) != FILE_SPECIAL && text_file_read(path, text, &ignored);
}

static bool read_under_folders(const struct gprof_options *options, const char *name, struct text_file *text)
{
    ARRAY_EACH (list, options->source_paths) {
        AUTO_FREE char *folders = xstrdup(*list);
        for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
            AUTO_FREE char *path = concat(*folder ? folder : ".", "/", name, NULL);
            if (read_if_file(path, text))
                return true;
        }
    }
    return false;
}

static bool read_source(const struct gprof_options *options, const struct gprof_source *source,
                        struct text_file *text)
{
    return read_if_file(source->path, text) ||
           (source->path[0] != '/' && read_under_folders(options, source->path, text)) ||
           read_under_folders(options, source->base_name, text);
}

static bool save_listing(struct annotator *annotator, struct listing *listing, const struct text_file *text,
                         const char *base_name, struct error *err)
{
    AUTO_FREE char *path = concat(base_name, "-ann", NULL);
    struct output_file file;
    annotator->out = output_file_open(&file);
    print_listing(annotator, listing, text);
    return output_file_save(&file, path, err);
}

bool gprof_print_sources(struct gprof_printer *printer, struct gprof_table *table, struct error *err)
{
    const struct gprof_options *options = table->options;
    struct annotator annotator = {.table = table, .out = printer->out};
    AUTO_FREE struct listing *listings = gather_listings(table);
    bool saved = true, is_first = true;
    if (table->sources.count == 0)
        text_warn("%s has no line numbers to annotate; %s", module_info(table->module)->path,
                  module_debug_problem(table->module) ?: "compile it with -g");

    for (size_t i = table->sources.count; i-- > 0; free(listings[i].lines.items)) {
        const struct gprof_source *source = &table->sources.items[i];
        if (!saved || listings[i].lines.count == 0 || (listings[i].calls == 0 && !options->show_unused))
            continue;
        __attribute__((cleanup(text_file_free))) struct text_file text = {0};
        if (!read_source(options, source, &text)) {
            text_warn("could not locate %s; name its folder with -I", source->path);
        } else if (options->separate_files) {
            saved = save_listing(&annotator, &listings[i], &text, source->base_name, err);
        } else {
            fputs(is_first ? "" : "\n", printer->out);
            is_first = false;
            gprof_start_report(printer);
            fprintf(printer->out, "*** File %s:\n", gprof_printable(table, source->path));
            print_listing(&annotator, &listings[i], &text);
        }
    }
    return saved;
}
