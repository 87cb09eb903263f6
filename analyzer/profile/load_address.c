#include "analyzer/profile/load_address.h"
#include "analyzer/symbols/raw.h"

#include <string.h>

enum { HISTOGRAM_ROUNDING = 4, ELF_ALIGNMENT = 4096, PE_ALIGNMENT = 65536 };

// The histogram ends at etext, so its end tells how far the program was moved. 0 if that is no way to load
// it.
static uint64_t distance_moved(const struct gmon_histogram *histogram, struct module *program)
{
    uint64_t alignment = module_info(program)->is_elf ? ELF_ALIGNMENT : PE_ALIGNMENT;
    size_t count;
    const struct raw_symbol *symbols = raw_symbols(program, &count);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, "etext") != 0)
            continue;
        uint64_t end = (symbols[i].address + HISTOGRAM_ROUNDING - 1) & -(uint64_t)HISTOGRAM_ROUNDING;
        return (histogram->high - end) % alignment ? 0 : histogram->high - end;
    }
    return 0;
}

void load_address_undo(struct gmon_file *file, struct module *program)
{
    const struct module_info *info = module_info(program);
    struct gmon_histogram *histogram = file->histograms;
    // A position-independent ELF file is linked at 0, and is never loaded there.
    if (file->from_hprof || file->histogram_count != 1 || (info->is_elf && !(info->is_pie && histogram->low)))
        return;
    uint64_t distance = distance_moved(histogram, program);
    if (histogram->low - distance > info->code_end)
        return;
    histogram->low -= distance;
    histogram->high -= distance;
    for (size_t i = 0; i < file->arc_count; i++) {
        file->arcs[i].from -= distance;
        file->arcs[i].to -= distance;
    }
}
