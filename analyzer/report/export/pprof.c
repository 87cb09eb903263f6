// pprof's profile.proto, compressed with gzip. Fields may come in any order, so each string, function and
// location is written when it is first needed.
#include "analyzer/report/export/common.h"
#include "analyzer/util/pair_map.h"

#define ZLIB_CONST
#include <zlib.h>

// clang-format off
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DURATION = 10, COMMENT = 13 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };
// clang-format on
enum { VARINT = 0, BYTES = 2 };

typedef ARRAY(uint8_t) message;

struct writer {
    const struct view *view;
    FILE *out;
    z_stream zip;
    struct labels labels;
    struct exported metrics;
    double owed_samples, owed[METRIC_LIMIT];
    struct pair_map strings, functions, locations;
};

static void add_varint(message *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        ARRAY_PUSH(*to, (uint8_t)(value | 0x80));
    ARRAY_PUSH(*to, (uint8_t)value);
}

static void add_number(message *to, unsigned field, uint64_t value)
{
    add_varint(to, field << 3 | VARINT);
    add_varint(to, value);
}

static void add_bytes(message *to, unsigned field, const void *bytes, size_t size)
{
    add_varint(to, field << 3 | BYTES);
    add_varint(to, size);
    for (size_t i = 0; i < size; i++)
        ARRAY_PUSH(*to, ((const uint8_t *)bytes)[i]);
}

// Frees `inner`.
static void add_message(message *to, unsigned field, message inner)
{
    add_bytes(to, field, inner.items, inner.count);
    free(inner.items);
}

// Frees `fields`.
static void put_fields(struct writer *writer, message fields, int flush)
{
    writer->zip.next_in = fields.items;
    writer->zip.avail_in = fields.count;
    do {
        uint8_t block[BUFSIZ];
        writer->zip.next_out = block;
        writer->zip.avail_out = sizeof block;
        deflate(&writer->zip, flush);
        fwrite(block, 1, sizeof block - writer->zip.avail_out, writer->out);
    } while (writer->zip.avail_out == 0);
    free(fields.items);
}

static void put_message(struct writer *writer, unsigned field, message inner)
{
    message outer = {0};
    add_message(&outer, field, inner);
    put_fields(writer, outer, Z_NO_FLUSH);
}

// NULL is the empty string. The text must last as long as the writer.
static uint32_t string_index(struct writer *writer, const char *text)
{
    uint32_t fresh = writer->strings.count;
    uint32_t index = pair_map_intern(&writer->strings, (uintptr_t)text, 0, fresh);
    if (index == fresh) {
        message field = {0};
        add_bytes(&field, STRING, text, text ? strlen(text) : 0);
        put_fields(writer, field, Z_NO_FLUSH);
    }
    return index;
}

static void put_type(struct writer *writer, const char *name, const char *unit)
{
    message type = {0};
    add_number(&type, TYPE_NAME, string_index(writer, name));
    add_number(&type, TYPE_UNIT, string_index(writer, unit));
    put_message(writer, SAMPLE_TYPE, type);
}

static void put_mapping(struct writer *writer, uint32_t module)
{
    message mapping = {0};
    add_number(&mapping, MAPPING_ID, module + 1);
    add_number(&mapping, MAPPING_FILE,
               string_index(writer, writer->view->profile->modules.items[module].path));
    // These keep pprof from looking for the file to name the code again.
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        add_number(&mapping, field, true);
    put_message(writer, MAPPING, mapping);
}

// pprof keeps the file in the function, so a row with code from two files is two functions of one name.
static uint32_t function_id(struct writer *writer, uint32_t row, const char *file)
{
    const struct profile_function *function = writer->view->rows.items[row].function;
    uint32_t fresh = writer->functions.count + 1;
    uint32_t id = pair_map_intern(&writer->functions, row, (uintptr_t)file, fresh);
    if (id == fresh) {
        message entry = {0};
        add_number(&entry, FUNCTION_ID, id);
        add_number(&entry, FUNCTION_NAME, string_index(writer, writer->labels.of_row[row]));
        // pprof rewrites a name that equals its symbol.
        if (function->symbol && strcmp(function->symbol, writer->labels.of_row[row]) != 0)
            add_number(&entry, FUNCTION_SYMBOL, string_index(writer, function->symbol));
        add_number(&entry, FUNCTION_FILE, string_index(writer, file));
        add_number(&entry, FUNCTION_LINE, file == function->file ? function->line : 0);
        put_message(writer, FUNCTION, entry);
    }
    return id;
}

static uint32_t location_id(struct writer *writer, uint32_t row, const char *file, uint32_t number)
{
    const struct profile_function *at = writer->view->rows.items[row].function;
    uint32_t function = function_id(writer, row, file ? file : at->file);
    uint32_t fresh = writer->locations.count + 1;
    uint32_t id = pair_map_intern(&writer->locations, function, number, fresh);
    if (id == fresh) {
        message location = {0}, line = {0};
        add_number(&line, LINE_FUNCTION, function);
        add_number(&line, LINE_NUMBER, number);
        add_number(&location, LOCATION_ID, id);
        add_number(&location, LOCATION_MAPPING, at->module == PROFILE_NONE ? 0 : at->module + 1);
        add_message(&location, LOCATION_LINE, line);
        put_message(writer, LOCATION, location);
    }
    return id;
}

// `locations` are innermost first.
static void put_sample(struct writer *writer, message locations, uint64_t calls, const struct costs *costs,
                       uint32_t id)
{
    message sample = {0};
    add_message(&sample, SAMPLE_LOCATIONS, locations);
    add_number(&sample, SAMPLE_VALUES, MIN(calls, INT64_MAX));
    add_number(&sample, SAMPLE_VALUES,
               export_round(&writer->owed_samples, costs_at(costs, writer->view->metric->index, id).samples));
    for (size_t i = writer->metrics.count; i-- > 0;)
        add_number(&sample, SAMPLE_VALUES,
                   export_round(&writer->owed[i], costs_amount(costs, writer->metrics.items[i]->index, id)));
    put_message(writer, SAMPLE, sample);
}

static void put_stacks(struct writer *writer)
{
    struct view_tree tree = view_tree_create(writer->view, (struct view_tree_options){.by_line = true});
    AUTO_FREE uint32_t *path = xcalloc(tree.depth + 1, sizeof *path);
    for (size_t i = 1; i < tree.nodes.count; i++) {
        const struct view_node *node = &tree.nodes.items[i];
        path[node->depth] = location_id(writer, node->row, node->file, node->line);
        if (!costs_any(&tree.own, node->id))
            continue;
        message locations = {0};
        for (uint32_t depth = node->depth; depth > 0; depth--)
            add_varint(&locations, path[depth]);
        put_sample(writer, locations, 0, &tree.own, node->id);
    }
    view_tree_free(&tree);
}

static void put_calls_from(struct writer *writer, uint32_t caller, uint32_t callee, uint64_t calls)
{
    message locations = {0};
    add_varint(&locations,
               location_id(writer, callee, NULL, writer->view->rows.items[callee].function->line));
    if (caller != PROFILE_NONE)
        add_varint(&locations, location_id(writer, caller, NULL, 0));
    put_sample(writer, locations, calls, &(struct costs){0}, 0);
}

// The format has no place for counts, so they are samples of their own type, with stacks of two frames.
static void put_calls(struct writer *writer)
{
    const struct view *view = writer->view;
    for (uint32_t i = 0; i < view->rows.count; i++) {
        const struct view_row *row = &view->rows.items[i];
        uint64_t left = row->function->counted ? row->function->calls : 0;
        for (uint32_t j = 0; j < row->callers.count; j++) {
            const struct view_arc *arc = &view->arcs.items[view->arcs_by_callee[row->callers.first + j]];
            if (arc->calls)
                put_calls_from(writer, arc->caller, i, arc->calls);
            left -= MIN(left, arc->calls);
        }
        if (left)
            put_calls_from(writer, PROFILE_NONE, i, left);
    }
}

void export_pprof(const struct view *view, FILE *out)
{
    enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    static const char *const units[] = {
        [METRIC_COUNT] = "count", [METRIC_NS] = "nanoseconds", [METRIC_BYTES] = "bytes"};
    const struct profile *profile = view->profile;
    struct writer writer = {
        .view = view, .out = out, .labels = labels_create(view), .metrics = exported_metrics(view)};
    if (deflateInit2(&writer.zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        xmalloc_failed(sizeof writer.zip);
    string_index(&writer, NULL);
    put_type(&writer, "calls", "count");
    put_type(&writer, "samples", "count");
    for (size_t i = writer.metrics.count; i-- > 0;) // The last is the default.
        put_type(&writer, writer.metrics.items[i]->name, units[writer.metrics.items[i]->unit]);
    if (profile->program != PROFILE_NONE)
        put_mapping(&writer, profile->program);
    for (uint32_t module = 0; module < profile->modules.count; module++)
        if (module != profile->program)
            put_mapping(&writer, module);
    put_stacks(&writer);
    put_calls(&writer);

    AUTO_FREE char *caption = export_caption(view);
    message last = {0};
    add_number(&last, DURATION, export_round(&(double){0}, profile->elapsed_ns));
    add_number(&last, COMMENT, string_index(&writer, caption));
    put_fields(&writer, last, Z_FINISH);
    deflateEnd(&writer.zip);
    pair_map_free(&writer.strings);
    pair_map_free(&writer.functions);
    pair_map_free(&writer.locations);
    labels_free(&writer.labels);
}
