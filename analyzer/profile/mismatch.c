#include "analyzer/profile/mismatch.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"

// An arc ends just after a call of the hook or, in a sum that gprof wrote, at the start of a function.
static bool is_stray(struct module *program, uint64_t callee)
{
    if (module_info(program)->cpu == MODULE_CPU_ARM)
        callee &= ~UINT64_C(1);
    const struct symbol *symbol = module_symbol_at(program, callee);
    return !(symbol && symbol->start == callee) && code_follows_hook(program, callee) == CODE_NO;
}

// glibc's histogram runs from the first page of the file to the end of its code.
static bool ends_elsewhere(const struct gmon_file *file, const struct module_info *info)
{
    enum { PAGE = 4096, ROUNDING = 16 };
    if (file->from_hprof || file->histogram_count != 1 || !info->is_elf || !info->starts_profiling)
        return false;
    const struct gmon_histogram *histogram = file->histograms;
    return histogram->low % PAGE == 0 && histogram->low < info->code_start &&
           (histogram->high + ROUNDING < info->code_end || histogram->high > info->code_end + ROUNDING);
}

// Samples in libraries are not recorded at all, so a fitting file has few that are outside the code.
static bool lies_outside(const struct gmon_file *file, const struct module_info *info)
{
    double inside = 0, outside = 0;
    SLICE_EACH (histogram, file->histograms, file->histogram_count) {
        if (file->histogram_count == 1 && histogram->bin_count > 0 &&
            (histogram->high <= info->code_start || histogram->low >= info->code_end))
            return true;
        double width = (double)(histogram->high - histogram->low) / histogram->bin_count;
        for (uint32_t bin = 0; bin < histogram->bin_count; bin++) {
            double start = (double)histogram->low + bin * width;
            bool is_code = start + width > (double)info->code_start && start < (double)info->code_end;
            *(is_code ? &inside : &outside) += histogram->bins[bin];
        }
    }
    return outside > inside;
}

char *mismatch_of_classic_file(const struct gmon_file *file, const char *path, struct module *program)
{
    const struct module_info *info = module_info(program);
    size_t strays = 0;
    struct pair_map verdicts = {0};
    for (size_t i = 0; i < file->arc_count; i++) {
        uint64_t callee = file->arcs[i].to;
        uint32_t verdict = pair_map_find(&verdicts, callee, 0);
        if (verdict == PAIR_MAP_ABSENT)
            verdict = pair_map_intern(&verdicts, callee, 0, is_stray(program, callee));
        strays += verdict;
    }
    pair_map_free(&verdicts);

    AUTO_FREE char *evidence = NULL;
    if (strays)
        evidence = xasprintf("%zu of its %zu call records do not fit the code", strays, file->arc_count);
    else if (!file->from_hprof && lies_outside(file, info))
        evidence = xstrdup("its samples lie outside the code");
    else if (ends_elsewhere(file, info))
        evidence = xstrdup("it was recorded over a different amount of code");
    else
        return NULL;
    return xasprintf("%s seems to be from another program or an older build of %s: %s, so the names in this "
                     "report may be wrong. Run the program again.",
                     path, info->path, evidence);
}
