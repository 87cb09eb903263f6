#include "base/event.h"

#include <linux/perf_event.h>
#include <string.h>

// clang-format off
#define HARDWARE(name, alias, id, help) {name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, help}
#define SOFTWARE(name, alias, id, help) {name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, help}
#define CACHE(name, id, operation, result, help) {name, NULL, PERF_TYPE_HW_CACHE, \
    PERF_COUNT_HW_CACHE_##id | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
    PERF_COUNT_HW_CACHE_RESULT_##result << 16, help}
#define CACHE_PAIR(name, id, operation, one, many, help) \
    CACHE(name "-" many, id, operation, ACCESS, help ": " many), \
    CACHE(name "-" one "-misses", id, operation, MISS, help ": " many " that missed")
#define CACHE_LOADS(name, id, help) CACHE_PAIR(name, id, READ, "load", "loads", help)
#define CACHE_STORES(name, id, help) CACHE_PAIR(name, id, WRITE, "store", "stores", help)
#define CACHE_PREFETCHES(name, id, help) CACHE_PAIR(name, id, PREFETCH, "prefetch", "prefetches", help)
// clang-format on

const struct event_entry event_table[] = {
    HARDWARE("cycles", "cpu-cycles", CPU_CYCLES, "clock cycles of the CPU"),
    HARDWARE("instructions", NULL, INSTRUCTIONS, "instructions completed"),
    HARDWARE("cache-references", NULL, CACHE_REFERENCES, "accesses, usually to the last cache"),
    HARDWARE("cache-misses", NULL, CACHE_MISSES, "those that missed it"),
    HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS, "branches completed"),
    HARDWARE("branch-misses", NULL, BRANCH_MISSES, "those predicted wrongly"),
    HARDWARE("bus-cycles", NULL, BUS_CYCLES, "clock cycles of the bus"),
    HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES, "cycles at the nominal frequency"),
    HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND,
             "cycles waiting for instructions"),
    HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND,
             "cycles waiting for data or units"),
    CACHE_LOADS("L1-dcache", L1D, "first data cache"),
    CACHE_STORES("L1-dcache", L1D, "first data cache"),
    CACHE_PREFETCHES("L1-dcache", L1D, "first data cache"),
    CACHE_LOADS("L1-icache", L1I, "first instruction cache"),
    CACHE_PREFETCHES("L1-icache", L1I, "first instruction cache"),
    CACHE_LOADS("LLC", LL, "last cache"),
    CACHE_STORES("LLC", LL, "last cache"),
    CACHE_PREFETCHES("LLC", LL, "last cache"),
    CACHE_LOADS("dTLB", DTLB, "data TLB"),
    CACHE_STORES("dTLB", DTLB, "data TLB"),
    CACHE_PREFETCHES("dTLB", DTLB, "data TLB"),
    CACHE_LOADS("iTLB", ITLB, "instruction TLB"),
    CACHE_LOADS("branch", BPU, "branch predictor"),
    CACHE_LOADS("node", NODE, "local memory"),
    CACHE_STORES("node", NODE, "local memory"),
    CACHE_PREFETCHES("node", NODE, "local memory"),
    SOFTWARE("cpu-clock", NULL, CPU_CLOCK, "time, by each CPU's clock"),
    SOFTWARE("task-clock", NULL, TASK_CLOCK, "time on a CPU"),
    SOFTWARE("page-faults", "faults", PAGE_FAULTS, "page faults of both kinds"),
    SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN, "faults served from memory"),
    SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ, "faults that waited for a disk"),
    SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES, "times a thread left its CPU"),
    SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS, "times a thread moved to another CPU"),
    SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS, "unaligned accesses the kernel repaired"),
    SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS, "instructions the kernel emulated"),
};
const size_t event_table_size = sizeof event_table / sizeof *event_table;

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool spells(const char *text, size_t size, const char *name)
{
    if (!name || strlen(name) != size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (lower(text[i]) != lower(name[i]))
            return false;
    return true;
}

static bool parse_raw(const char *text, size_t size, struct event *event)
{
    size_t first = size > 3 && spells(text, 3, "r0x") ? 3 : 1;
    if (size <= first || size > first + 16 || lower(text[0]) != 'r')
        return false;
    event->type = PERF_TYPE_RAW;
    for (size_t i = first; i < size; i++) {
        int digit = lower(text[i]);
        bool decimal = digit >= '0' && digit <= '9';
        if (!decimal && (digit < 'a' || digit > 'f'))
            return false;
        event->config = event->config << 4 | (uint64_t)(decimal ? digit - '0' : digit - 'a' + 10);
    }
    return true;
}

static bool parse_base(const char *text, size_t size, struct event *event)
{
    for (const struct event_entry *entry = event_table; entry < event_table + event_table_size; entry++) {
        if (spells(text, size, entry->name) || spells(text, size, entry->alias)) {
            event->type = entry->type;
            event->config = entry->config;
            return true;
        }
    }
    return parse_raw(text, size, event);
}

static bool parse_modifier(const char *text, size_t size, struct event *event)
{
    if (spells(text, size, ":u"))
        event->mode = EVENT_MODE_USER;
    else if (spells(text, size, ":k"))
        event->mode = EVENT_MODE_KERNEL;
    else if (spells(text, size, ":uk") || spells(text, size, ":ku"))
        event->mode = EVENT_MODE_BOTH;
    else
        return size == 0;
    return true;
}

bool event_parse(const char *text, size_t size, struct event *out)
{
    struct event event = {0};
    size_t base = 0;
    while (base < size && text[base] != ':')
        base++;
    if (size >= EVENT_NAME_SIZE || !parse_base(text, base, &event) ||
        !parse_modifier(text + base, size - base, &event))
        return false;
    memcpy(event.name, text, size);
    *out = event;
    return true;
}

static bool is_among(const struct event *event, const struct event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (event_is(&events[i], event->type, event->config) && events[i].mode == event->mode)
            return true;
    return false;
}

const char *event_parse_list(const char *text, struct event *events, size_t limit, size_t *count)
{
    for (;;) {
        while (*text == ' ')
            text++;
        size_t size = 0;
        while (text[size] && text[size] != ',')
            size++;
        const char *end = text + size;
        while (size && text[size - 1] == ' ')
            size--;
        struct event event;
        if (!event_parse(text, size, &event))
            return text;
        if (!is_among(&event, events, *count)) {
            if (*count == limit)
                return text;
            events[(*count)++] = event;
        }
        if (!*end)
            return NULL;
        text = end + 1;
    }
}

bool event_is(const struct event *event, uint32_t type, uint64_t config)
{
    return event->type == type && event->config == config;
}

bool event_is_clock(const struct event *event)
{
    return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_hardware(const struct event *event)
{
    return event->type != PERF_TYPE_SOFTWARE;
}

bool event_is_kernel_only(const struct event *event)
{
    return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS);
}
