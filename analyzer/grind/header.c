// The lines "key: value" that describe a run and its events.
#include "analyzer/grind/parser.h"

// Valgrind's events under perf's names. Those without a name are left out.
static const struct {
    const char *event, *metric;
} known_events[] = {
    {"Ir", "instructions"},
    {"Dr", "L1-dcache-loads"},
    {"D1mr", "L1-dcache-load-misses"},
    {"Dw", "L1-dcache-stores"},
    {"D1mw", "L1-dcache-store-misses"},
    {"DLmr", "LLC-load-misses"},
    {"D2mr", "LLC-load-misses"},
    {"DLmw", "LLC-store-misses"},
    {"D2mw", "LLC-store-misses"},
    {"Bc", "branches"},
    {"Bi", "branches"},
    {"Bcm", "branch-misses"},
    {"Bim", "branch-misses"},
    {"I1mr", NULL},
    {"ILmr", NULL},
    {"I2mr", NULL},
};

static uint32_t find_column(const struct grind_file *file, const char *name)
{
    for (uint32_t i = 0; i < file->column_count; i++)
        if (strcmp(file->columns[i].name, name) == 0)
            return i;
    return GRIND_NONE;
}

static bool add_event(struct parser *parser, const char *event)
{
    struct grind_file *file = parser->file;
    struct grind_column column = {pool_copy(&file->strings, event), false};
    for (size_t i = 0; i < ARRAY_SIZE(known_events); i++)
        if (strcmp(event, known_events[i].event) == 0)
            column = (struct grind_column){known_events[i].metric, true};
    uint32_t index = column.name ? find_column(file, column.name) : GRIND_NONE;
    bool is_new = column.name && index == GRIND_NONE;
    if (parser->event_count == GRIND_LIMIT_EVENTS || (is_new && file->column_count == GRIND_LIMIT_COLUMNS))
        return error_set(parser->err, "more than %d events; record fewer", GRIND_LIMIT_COLUMNS);
    if (is_new) {
        index = file->column_count++;
        file->columns[index] = column;
        for (size_t i = 0; i < file->entries.count; i++)
            ARRAY_PUSH(file->costs[index], 0);
    }
    parser->column_of_event[parser->event_count++] = index;
    return true;
}

static bool read_events(struct parser *parser, const char *value)
{
    parser_end_part(parser);
    parser->event_count = 0;
    AUTO_FREE char *words = xstrdup(value);
    char *rest;
    for (const char *word = strtok_r(words, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
        if (!add_event(parser, word))
            return false;
    return parser->event_count || error_set(parser->err, "\"events:\" names no event");
}

static bool read_positions(struct parser *parser, const char *value)
{
    static const char *const names[] = {"instr", "bb", "line"};
    parser->position_count = 0;
    for (enum position_kind kind = 0; kind < POSITION_KINDS; kind++)
        if (starts_with(value, names[kind])) {
            parser->position_kinds[parser->position_count++] = kind;
            value += strlen(names[kind]);
            value += strspn(value, BLANKS);
        }
    return (parser->position_count && !*value) ||
           error_set(parser->err, "\"positions:\" must list some of instr, bb and line, in that order");
}

// "32768 B, 64 B, 8-way associative" or "1024 B, 32 B, direct-mapped"
static struct cache read_cache(const char *text)
{
    char size[12], line[12], ways[12] = "1";
    if (sscanf(text, " %10[0-9] B, %10[0-9] B, %10[0-9]", size, line, ways) < 2)
        return (struct cache){0};
    AUTO_FREE char *option = concat(size, ",", ways, ",", line, NULL);
    struct cache cache;
    return cache_parse(option, &cache) ? cache : (struct cache){0};
}

static void read_description(struct grind_file *file, const char *text)
{
    static const char *const leads[] = {"I1 cache:", "D1 cache:", "LL cache:"};
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (starts_with(text, leads[level]) || (level == CACHE_LL && starts_with(text, "L2 cache:")))
            file->header.caches[level] = read_cache(text + strlen(leads[level]));
    if (starts_with(text, "Trigger: "))
        file->header.trigger = pool_copy(&file->strings, text + strlen("Trigger: "));
}

static bool read_id(struct parser *parser, const char *value, uint32_t *out)
{
    uint64_t number = 0;
    bool ok = parser_read_number(parser, &value, &number);
    *out = (uint32_t)number;
    return ok;
}

bool parser_read_header(struct parser *parser, const char *key, const char *value)
{
    struct grind_header *header = &parser->file->header;
    if (strcmp(key, "events") == 0)
        return read_events(parser, value);
    if (strcmp(key, "positions") == 0)
        return read_positions(parser, value);
    if (strcmp(key, "pid") == 0)
        return read_id(parser, value, &header->pid);
    if (strcmp(key, "part") == 0)
        return read_id(parser, value, &header->part);
    if (strcmp(key, "thread") == 0)
        return read_id(parser, value, &header->thread);
    if (strcmp(key, "summary") == 0 && *value)
        return parser->has_summary = parser_read_number(parser, &value, &parser->summary);
    if (strcmp(key, "totals") == 0 && *value)
        return parser->has_totals = parser_read_number(parser, &value, &parser->totals);
    if (strcmp(key, "version") == 0 && *value != '0' && *value != '1')
        return error_set(parser->err, "this hprof reads version 1 of the format, not %.20s", value);
    if (strcmp(key, "desc") == 0)
        read_description(parser->file, value);
    else if (strcmp(key, "cmd") == 0)
        header->command = pool_copy(&parser->file->strings, value);
    else if (strcmp(key, "creator") == 0)
        header->creator = pool_copy(&parser->file->strings, value);
    return true;
}

// Callgrind ends each part with its totals; its summary, at the top, may count more than the part shows.
// Cachegrind names no creator, and ends with its summary. Other writers may give neither.
void parser_end_part(struct parser *parser)
{
    struct grind_file *file = parser->file;
    const struct grind_header *header = &file->header;
    bool is_callgrind = header->creator && starts_with(header->creator, "callgrind-");
    bool is_cachegrind = !header->creator && header->command && header->caches[CACHE_D1].size;
    if (!parser->event_count)
        return;
    if (is_callgrind ? !parser->has_totals : is_cachegrind && !parser->has_summary && !parser->has_totals)
        file->damage = "it is cut short";
    else if (parser->has_totals ? parser->totals != parser->sum
                                : parser->has_summary && !header->creator && parser->summary != parser->sum)
        file->damage = "its lines do not add up to its totals";
    parser->sum = 0;
    parser->has_summary = parser->has_totals = false;
}
