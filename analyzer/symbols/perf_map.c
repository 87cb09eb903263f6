#include "analyzer/symbols/perf_map.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum { SYMBOL_SIZE = 16 };

struct frame {
    uint64_t address; // Within the instruction.
    struct gmon_node *node;
    size_t next; // Itself while it has no name; otherwise a later frame that may have none.
};

typedef ARRAY(struct frame) frame_list;

struct naming {
    frame_list frames; // By address, and then one that is never named.
    uint32_t module;
    ARRAY(struct gmon_symbol) symbols;
    struct pair_map starts;
};

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const struct frame *)a)->address, ((const struct frame *)b)->address);
}

static frame_list frames_outside_modules(struct gmon_process *process)
{
    frame_list frames = {0};
    for (struct gmon_node *node = process->nodes + 1; node < process->nodes + process->node_count; node++)
        if (!node->address.module && node->address.offset && node->kind != GMON_NODE_REGION &&
            node->kind != GMON_NODE_GAP)
            ARRAY_PUSH(frames,
                       (struct frame){node->address.offset - (node->kind == GMON_NODE_RETURN), .node = node});
    ARRAY_SORT(frames, by_address);
    ARRAY_PUSH(frames, (struct frame){.address = UINT64_MAX});
    for (size_t i = 0; i < frames.count; i++)
        frames.items[i].next = i;
    return frames;
}

// Process ids are used again, and anyone can write to /tmp.
static bool is_map_of(const char *path, const struct gmon_process *process)
{
    const double slack_seconds = 5;
    struct stat map;
    struct utsname machine;
    if (stat(path, &map) != 0 || !S_ISREG(map.st_mode) || uname(&machine) != 0 ||
        strcmp(machine.nodename, process->host) != 0 || (geteuid() && map.st_uid && map.st_uid != geteuid()))
        return false;
    double age = (double)map.st_mtime - (double)process->start_ns / 1e9;
    bool ran_before = process->flags & GMON_PROCESS_ATTACHED;
    bool ran_on = process->ending == GMON_RUNNING || process->ending == GMON_DETACHED;
    return (ran_before || age > -slack_seconds) &&
           (ran_on || age < (double)process->elapsed_ns / 1e9 + slack_seconds);
}

// The address follows from the name, so that all versions of a function, in every process, are one function.
static uint64_t symbol_named(struct naming *naming, const char *name)
{
    enum { ADDRESS_BITS = 47 };
    uint64_t hash = UINT64_C(0xcbf29ce484222325); // FNV-1a.
    for (const char *at = name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    uint64_t start = hash * SYMBOL_SIZE % (UINT64_C(1) << ADDRESS_BITS) + SYMBOL_SIZE;
    if (pair_map_intern(&naming->starts, start, 0, naming->symbols.count) == naming->symbols.count)
        ARRAY_PUSH(
            naming->symbols,
            (struct gmon_symbol){{naming->module, start}, SYMBOL_SIZE, xstrdup(name), GMON_SYMBOL_GLOBAL});
    return start;
}

static size_t next_unnamed(struct frame *frames, size_t index)
{
    while (frames[index].next != index)
        index = frames[index].next = frames[frames[index].next].next;
    return index;
}

static size_t first_frame_from(frame_list frames, uint64_t address)
{
    size_t low = 0, high = frames.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (frames.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// A line that is not in the format, such as one that was cut short, names nothing.
static void apply_line(struct naming *naming, char *line)
{
    uint64_t start, size;
    int name_at = 0;
    if (sscanf(line, "%" SCNx64 " %" SCNx64 "%*[ \t]%n", &start, &size, &name_at) != 2 || !name_at ||
        !line[name_at])
        return;
    for (char *end = strchr(line, 0); isblank((unsigned char)end[-1]);)
        *--end = '\0';
    struct frame *frames = naming->frames.items;
    for (size_t i = next_unnamed(frames, first_frame_from(naming->frames, start));
         frames[i].node && frames[i].address - start < size; i = next_unnamed(frames, i)) {
        frames[i].node->address =
            (struct gmon_address){naming->module, symbol_named(naming, line + name_at) + 1};
        frames[i].next = i + 1;
    }
}

static void add_module(struct gmon_process *process, const struct naming *naming)
{
    process->module_count = naming->module + 1;
    process->modules = xrealloc(process->modules, process->module_count * sizeof *process->modules);
    process->modules[0] = (struct gmon_module){0};
    process->modules[naming->module] =
        (struct gmon_module){.path = xstrdup("[generated]"), .flags = GMON_MODULE_GENERATED};
    process->symbols = xrealloc(process->symbols,
                                (process->symbol_count + naming->symbols.count) * sizeof *process->symbols);
    ARRAY_EACH (symbol, naming->symbols)
        process->symbols[process->symbol_count++] = *symbol;
}

static void name_frames(struct gmon_process *process)
{
    for (size_t i = 1; i < process->module_count; i++)
        if (process->modules[i].flags & GMON_MODULE_GENERATED)
            return;
    AUTO_FREE char *path = xasprintf("/tmp/perf-%" PRIu32 ".map", process->pid);
    struct text_file map;
    struct error ignored; // The frames then stay [unknown], as without a map.
    if (!process->node_count || !is_map_of(path, process) || !text_file_read(path, &map, &ignored))
        return;
    struct naming naming = {frames_outside_modules(process), .module = MAX(process->module_count, 1)};
    // Where memory was used again, the last line counts.
    for (size_t i = map.count; i--;)
        apply_line(&naming, map.lines[i]);
    if (naming.symbols.count)
        add_module(process, &naming);
    free(naming.frames.items);
    free(naming.symbols.items);
    pair_map_free(&naming.starts);
    text_file_free(&map);
}

void perf_map_name_frames(struct gmon_file *file)
{
    for (size_t i = 0; i < file->process_count; i++)
        name_frames(&file->processes[i]);
}
