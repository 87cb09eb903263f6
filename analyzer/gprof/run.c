#include "analyzer/gprof/run.h"

#include "analyzer/gprof/graph.h"
#include "analyzer/gprof/inputs.h"
#include "analyzer/gprof/measured.h"
#include "analyzer/gprof/print.h"
#include "analyzer/gprof/records.h"
#include "analyzer/gprof/sum.h"
#include "analyzer/gprof/symbols.h"
#include "analyzer/gprof/symspec.h"
#include "analyzer/symbols/names.h"
#include "gmon/encode.h"

#include <inttypes.h>

enum {
    TIMED_REPORTS = GPROF_FLAT | GPROF_GRAPH,
    COUNTED_REPORTS = GPROF_COUNTS | GPROF_SOURCE | GPROF_FUNCTION_ORDER | GPROF_FILE_ORDER,
};

struct run {
    const struct gprof_options *options;
    struct gprof_printer printer;
    struct gprof_inputs inputs;
    unsigned reports, possible_reports;
    bool measures;                          // The flat profile and the graph come from the model.
    struct gprof_table *classic, *measured; // Either may be NULL.
    struct profile *profile;
};

static void run_free(struct run *run)
{
    gprof_table_free(run->measured);
    gprof_table_free(run->classic);
    profile_free(run->profile);
    gprof_inputs_free(&run->inputs);
}

// A BSD file has a call graph even if that is empty.
static unsigned reports_possible(const struct gmon_file *file)
{
    bool has_graph = file->arc_count || file->carrier_count || file->layout != GMON_LAYOUT_GNU;
    return (file->histogram_count ? GPROF_FLAT : 0) | (has_graph ? GPROF_GRAPH : 0);
}

static bool choose_reports(struct run *run, struct error *err)
{
    const struct gprof_options *options = run->options;
    unsigned possible = run->measures ? TIMED_REPORTS : 0;
    ARRAY_EACH (file, run->inputs.files)
        possible |= reports_possible(*file);
    run->possible_reports = possible;
    run->reports = options->reports ?: (possible ?: GPROF_COUNTS) & ~options->refused_reports;

    const char *path = options->profiles.items[0];
    if (run->reports & ~possible & GPROF_FLAT)
        return error_set(err, "%s: is missing its histogram, so there is no flat profile; try -q or -C",
                         path);
    const struct module_info *info = run->inputs.program ? module_info(run->inputs.program) : NULL;
    const char *remedy =
        info && info->calls_mcount
            ? "the program counts its calls, but made none: add -fno-inline if they were all inlined"
            : "compile with -pg as well as linking with it";
    if (run->reports & ~possible & GPROF_GRAPH)
        return error_set(err, "%s: is missing call-graph data; %s", path, remedy);
    if (!run->measures && !options->strict && !options->reports && !(possible & GPROF_GRAPH))
        text_warn("%s: has no calls; %s", path, remedy);
    return true;
}

static void print_record_count(FILE *out, size_t count, const char *kind)
{
    fprintf(out, "\t%zu %s record%s\n", count, kind, count == 1 ? "" : "s");
}

static void print_file_info(struct run *run)
{
    for (size_t i = 0; i < run->inputs.files.count; i++) {
        const struct gmon_file *file = run->inputs.files.items[i];
        AUTO_FREE char *path = text_clean(run->options->profiles.items[i]);
        fprintf(run->printer.out, "File `%s' (version %" PRIu32 ") contains:\n", path, file->version);
        print_record_count(run->printer.out, file->histogram_count, "histogram");
        print_record_count(run->printer.out,
                           file->arc_count + (run->options->strict ? file->carrier_count : 0), "call-graph");
        print_record_count(run->printer.out, file->block_record_count, "basic-block count");
    }
    run->printer.started = true;
}

static bool add_files(struct run *run, bool with_blocks, struct error *err)
{
    bool ignores_blocks = false;
    for (size_t i = 0; i < run->inputs.files.count; i++) {
        if (!gprof_add_records(run->classic, run->inputs.files.items[i], with_blocks, err))
            return error_prefix(err, run->options->profiles.items[i]);
        ignores_blocks |= !with_blocks && run->inputs.files.items[i]->block_count > 0;
    }
    if (ignores_blocks)
        text_warn("ignoring the profile's basic-block counts; add -l to use them");
    return true;
}

// Reading debug information can take longer than all the rest. The index looks up the few files that it
// names.
static bool needs_places(const struct run *run)
{
    const struct gprof_options *options = run->options;
    return options->by_line || options->inline_file_names || options->symspecs.count ||
           options->show_unused || options->static_calls || run->reports & COUNTED_REPORTS;
}

static bool fill_classic(struct run *run, struct error *err)
{
    const struct gprof_options *options = run->options;
    struct gprof_table *table = run->classic = gprof_table_create(options, run->inputs.program);
    // Beside measured times, the table serves only to look functions up, unless a report needs its counts.
    bool by_line = options->by_line && (!run->measures || run->reports & COUNTED_REPORTS);
    table->lacks_places = !options->symbol_file && !needs_places(run);
    if (options->map_file && !gprof_map_read(options->map_file, options->strict, &table->map, err))
        return false;
    if (!gprof_load_symbols(table, by_line, run->inputs.files.items, run->inputs.files.count, err))
        return false;
    gprof_match_symspecs(table, run->measures ? 1 << SCOPE_COUNTS | 1 << SCOPE_SOURCE : ~0U);
    if (!add_files(run, by_line, err))
        return false;
    gprof_credit_samples(table);
    if (options->static_calls)
        gprof_add_static_calls(table);
    gprof_link_graph(table);
    gprof_estimate_times(table);
    return true;
}

static bool lists_counted_lines(const struct run *run)
{
    bool has_blocks = false;
    ARRAY_EACH (file, run->inputs.files)
        for (size_t i = 0; i < (*file)->process_count; i++)
            has_blocks |= (*file)->processes[i].counted_block_count > 0;
    return has_blocks && run->options->by_line && run->reports & GPROF_SOURCE;
}

static bool fill_measured(struct run *run, struct error *err)
{
    const struct gprof_options *options = run->options;
    struct profile_request request = {
        .program = options->program,
        .paths = options->profiles.items,
        .path_count = options->profiles.count,
        .files = run->inputs.files.items,
        .no_inlines = options->no_inlines,
        .thread = options->thread,
        .process = options->process,
    };
    if (!profile_load(&request, &run->profile, err))
        return false;
    ARRAY_EACH (warning, run->profile->warnings)
        text_warn("%s", *warning);
    if (lists_counted_lines(run))
        gprof_count_lines(run->classic, run->profile);
    run->measured = gprof_table_create(options, NULL);
    gprof_measure(run->measured, run->profile, run->classic);
    return true;
}

static bool fill_tables(struct run *run, struct error *err)
{
    unsigned need_records = COUNTED_REPORTS | (run->measures ? 0 : TIMED_REPORTS) |
                            (run->inputs.has_stacks && !run->options->strict ? 0 : GPROF_SUM);
    bool needs_model = run->measures && (run->reports & TIMED_REPORTS || lists_counted_lines(run));
    if (!needs_model)
        gprof_warn_of_damage(&run->inputs, run->options);
    if (run->reports & need_records) {
        if (!gprof_check_program(&run->inputs, run->options, err) || !fill_classic(run, err))
            return false;
    } else if (needs_model) {
        struct error ignored; // The model can do without the program, and says so if it has to.
        if (!gprof_check_program(&run->inputs, run->options, &ignored) || !fill_classic(run, &ignored)) {
            gprof_table_free(run->classic);
            run->classic = NULL;
        }
    }
    return !needs_model || fill_measured(run, err);
}

static void print_debugging(struct gprof_table *table)
{
    GPROF_EACH_SYMBOL (symbol, table)
        fprintf(stderr, "symbol 0x%" PRIx64 " %s: %g ticks, %" PRIu64 " calls%s\n", symbol->address,
                gprof_label(table, symbol), symbol->ticks, symbol->calls,
                symbol->is_restored ? ", restored" : "");
    ARRAY_EACH (arc, table->arcs)
        fprintf(stderr, "arc %s -> %s: %" PRIu64 " calls\n",
                gprof_label(table, &table->symbols.items[arc->site]),
                gprof_label(table, &table->symbols.items[arc->callee]), arc->count);
}

static void print_timed_reports(struct run *run, struct gprof_table *table)
{
    bool traditional = run->options->traditional;
    bool shows_ranks = (traditional ? run->possible_reports : run->reports) & GPROF_GRAPH;
    AUTO_FREE struct gprof_symbol **ranked = shows_ranks ? gprof_rank(table) : NULL;
    if (run->reports & GPROF_FLAT && !traditional)
        gprof_print_flat(&run->printer, table);
    if (run->reports & GPROF_GRAPH)
        gprof_print_graph(&run->printer, table, ranked);
    if (run->reports & GPROF_FLAT && traditional)
        gprof_print_flat(&run->printer, table);
    if (run->reports & GPROF_GRAPH)
        gprof_print_index(&run->printer, table);
}

static bool print_reports(struct run *run, struct error *err)
{
    struct gprof_table *timed = run->measured ?: run->classic;
    if (run->options->debug && timed)
        print_debugging(timed);
    if (run->reports & TIMED_REPORTS)
        print_timed_reports(run, timed);
    if (run->reports & GPROF_COUNTS)
        gprof_print_counts(&run->printer, run->classic);
    if (run->reports & GPROF_SOURCE && !gprof_print_sources(&run->printer, run->classic, err))
        return false;
    if (run->reports & GPROF_FUNCTION_ORDER)
        gprof_print_function_order(&run->printer, run->classic);
    if (run->reports & GPROF_FILE_ORDER)
        gprof_print_file_order(&run->printer, run->classic);
    return true;
}

// Uses up the files.
static bool save_sum(struct run *run, struct error *err)
{
    if (!run->inputs.has_stacks || run->options->strict)
        return gprof_save_sum(run->classic, err);
    struct gmon_file **files = run->inputs.files.items;
    for (size_t i = 1; i < run->inputs.files.count; i++) {
        struct gmon_file *file = files[i];
        files[i] = NULL;
        if (!gmon_absorb(files[0], file, err))
            return error_prefix(err, run->options->profiles.items[i]);
    }
    return gmon_save(GPROF_SUM_PATH, files[0], err);
}

bool gprof_run(const struct gprof_options *options, FILE *out, struct error *err)
{
    if (options->demangling_style && !name_set_demangling_style(options->demangling_style))
        return error_usage(err, "unknown demangling style '%s'; try auto, gnu-v3, gnat, dlang or rust",
                           options->demangling_style);
    __attribute__((cleanup(run_free))) struct run run = {.options = options, .printer.out = out};
    if (!gprof_inputs_read(options, &run.inputs, err))
        return false;
    run.measures = run.inputs.has_stacks && !options->strict && !options->estimate && !options->symbol_file;
    if ((options->thread || options->process) && !run.measures)
        return error_usage(err, "--thread and --process need times that hprof's runtime measured");
    if (options->reports & GPROF_FILE_INFO)
        print_file_info(&run);
    if (!choose_reports(&run, err) || !fill_tables(&run, err))
        return false;
    // The sum comes first, since a reader such as head may end the reports early.
    if (run.reports & GPROF_SUM && !save_sum(&run, err))
        return false;
    return print_reports(&run, err);
}
