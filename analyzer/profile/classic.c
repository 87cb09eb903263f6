#include "analyzer/profile/classic.h"
#include "analyzer/profile/calls.h"
#include "analyzer/profile/mismatch.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/runs.h"
#include "analyzer/profile/tail_calls.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/text.h"

#include <math.h>

static struct module *program_code(const struct builder *builder)
{
    return builder->images.items[builder->profile->program].code;
}

static void charge_address(struct builder *builder, uint64_t address, double samples, double sample_ns)
{
    const struct module_info *info = module_info(program_code(builder));
    bool is_code = address >= info->code_start && address < info->code_end;
    struct place place = place_at(builder, is_code ? builder->profile->program : PROFILE_NONE, address);
    double ns = samples * sample_ns;
    builder->profile->cpu_ns += ns;
    if (place.is_hook)
        builder->profile->overhead_ns += ns;
    else
        builder_charge(builder, builder_node(builder, 0, place_innermost(builder, place)), METRIC_CPU,
                       (struct cost){.amount = ns, .samples = samples, .squares = ns * sample_ns});
}

static size_t first_symbol_ending_after(const struct symbol *symbols, size_t count, uint64_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (symbols[middle].start + symbols[middle].size <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static double overlap(const struct symbol *symbol, uint64_t start, uint64_t end)
{
    return (double)(MIN(end, symbol->start + symbol->size) - MAX(start, symbol->start));
}

// The functions in a bin share its samples by size. The padding between them never runs, and gets none.
static void charge_bin(struct builder *builder, uint64_t start, uint64_t end, double samples,
                       double sample_ns)
{
    size_t count;
    const struct symbol *symbols = module_symbols(program_code(builder), &count);
    size_t first = first_symbol_ending_after(symbols, count, start), last = first;
    double covered = 0;
    for (; last < count && symbols[last].start < end; last++)
        covered += overlap(&symbols[last], start, end);
    if (covered == 0) {
        charge_address(builder, start, samples, sample_ns);
        return;
    }
    for (size_t i = first; i < last; i++)
        charge_address(builder, MAX(start, symbols[i].start),
                       samples * overlap(&symbols[i], start, end) / covered, sample_ns);
}

// C libraries round their buffer up, and then sample with a 16-bit scale; the range alone would be a few
// bytes off by the end of a large program.
static double bin_width(const struct gmon_histogram *histogram)
{
    double range = (double)(histogram->high - histogram->low), bins = histogram->bin_count;
    if (range > 0 && range <= 4 * bins && range + 16 > 4 * bins)
        return 2 * 65536 / floor(2 * bins / range * 65536);
    return range / bins;
}

static void add_histogram(struct builder *builder, const struct gmon_histogram *histogram, const char *path)
{
    if (!histogram->rate || histogram->high < histogram->low) {
        builder_warn(builder, "%s has a histogram with no sampling rate or range, which is left out.", path);
        return;
    }
    if (histogram->unit[0] && strncmp(histogram->unit, "seconds", sizeof histogram->unit) != 0)
        builder_warn(builder, "%s measures \"%.15s\", which this report shows as seconds.", path,
                     histogram->unit);

    double width = bin_width(histogram), limit = nextafter((double)UINT64_MAX, 0);
    for (uint32_t bin = 0; bin < histogram->bin_count; bin++) {
        if (!histogram->bins[bin])
            continue;
        uint64_t start = histogram->low + (uint64_t)fmin(width * bin, limit);
        uint64_t end = histogram->low + (uint64_t)fmin(width * (bin + 1.0), limit);
        charge_bin(builder, start, MAX(end, start + 1), histogram->bins[bin], 1e9 / histogram->rate);
        builder->profile->samples += histogram->bins[bin];
    }
}

// C libraries round a return address down by up to two pointers, which may even move it into the function
// before. The call is looked for again: first one to the callee, then one to a function that jumps there. 0
// if none.
static uint64_t return_address_near(struct builder *builder, uint64_t from, struct place callee)
{
    struct module *code = program_code(builder);
    uint64_t step = MIN(from & -from, UINT64_C(2) * module_info(code)->pointer_size), through_jump = 0;
    for (uint64_t site = from; site - from < step; site++) {
        struct code_target call = code_call_before(code, site);
        const struct symbol *target =
            call.kind == CODE_TARGET_LOCAL ? module_symbol_at(code, call.address) : NULL;
        if (!target)
            continue;
        if (target == callee.symbol)
            return site;
        if (!through_jump && tail_calls_lead_to(builder, builder->profile->program, target, callee))
            through_jump = site;
    }
    return through_jump;
}

static void add_arc(struct builder *builder, struct gmon_classic_arc arc)
{
    uint32_t program = builder->profile->program;
    const struct module_info *info = module_info(program_code(builder));
    if (info->cpu == MODULE_CPU_ARM) {
        arc.from &= ~UINT64_C(1);
        arc.to &= ~UINT64_C(1);
    }
    if (!arc.count || arc.to < info->code_start || arc.to >= info->code_end)
        return;

    struct place callee = place_at(builder, program, arc.to);
    uint64_t site = return_address_near(builder, arc.from, callee);
    if (site) {
        calls_add(builder, program, site, callee, arc.count);
    } else if (!callee.is_part) {
        struct frame caller = {.function = PROFILE_NONE};
        uint64_t last = arc.from | (2 * info->pointer_size - 1);
        // Padding makes no calls: the caller is the function that starts within the rounding.
        if (!module_symbol_at(program_code(builder), arc.from) &&
            module_symbol_at(program_code(builder), last))
            arc.from = last;
        if (arc.from >= info->code_start && arc.from < info->code_end)
            caller = place_innermost(builder, place_at(builder, program, arc.from));
        uint64_t count = calls_not_yet_counted(builder, program, arc.from, callee, arc.count);
        if (count)
            builder_count(builder, caller, place_function(builder, callee), count);
    }
}

// glibc drops a call while another thread is counting one.
static bool starts_threads(struct module *code)
{
    static const char *const starters[] = {"pthread_create", "thrd_create", "GOMP_parallel",
                                           "__kmpc_fork_call", "_ZNSt6thread15_M_start_thread"};
    size_t count;
    const struct symbol *symbols = module_symbols(code, &count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < ARRAY_SIZE(starters); k++)
            if (starts_with(symbols[i].name, starters[k]))
                return true;
    return false;
}

void classic_add_file(struct builder *builder, const struct gmon_file *file, const char *path)
{
    AUTO_FREE char *mismatch = mismatch_of_classic_file(file, path, program_code(builder));
    builder->profile->gaps |= mismatch ? PROFILE_OTHER_BUILD : 0;
    builder->profile->gaps |= starts_threads(program_code(builder)) ? PROFILE_RACY_COUNTS : 0;
    if (mismatch)
        builder_warn(builder, "%s", mismatch);
    builder->images.items[builder->profile->program].is_used = true;
    struct metric cpu = metric_named("cpu");
    cpu.lacks_callers = true;
    runs_enter_classic(builder);
    builder_metric(builder, cpu, 0);
    for (size_t i = 0; i < file->histogram_count; i++)
        add_histogram(builder, &file->histograms[i], path);
    for (size_t i = 0; i < file->arc_count; i++)
        add_arc(builder, file->arcs[i]);
}
