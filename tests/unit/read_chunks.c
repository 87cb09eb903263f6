// hprof's own files: random ones survive encoding, and damaged or oversized ones are handled as documented.
#include "analyzer/util/memory.h"
#include "gmon/encode.h"
#include "gmon/read.h"
#include "gmon/write.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static size_t below(size_t bound)
{
    return (size_t)(drand48() * (double)bound);
}

// Of every width, so that varints of every length occur.
static uint64_t number(void)
{
    return ((uint64_t)mrand48() << 32 ^ (uint32_t)mrand48()) >> below(64);
}

static char *name(void)
{
    return xasprintf("%.*s", (int)below(40), "a name with \xff, \033 and \n that deflates well");
}

static struct gmon_address address(const struct gmon_process *p)
{
    return (struct gmon_address){below(p->module_count), number() >> 1};
}

#define FILL(array, count, first, rows, ...)                  \
    do {                                                      \
        (count) = (first) + (rows);                           \
        (array) = xcalloc(count, sizeof *(array));            \
        for (size_t i = first; i < (count); i++)              \
            (array)[i] = (__typeof__(*(array))){__VA_ARGS__}; \
    } while (0)

static struct gmon_process random_process(size_t rows)
{
    struct gmon_process p = {.key = number(),
                             .parent_key = number(),
                             .command = name(),
                             .host = name(),
                             .pid = number(),
                             .rank = (int32_t)below(5) - 1,
                             .start_ns = number(),
                             .elapsed_ns = number(),
                             .cpu_ns = number(),
                             .helper_ns = number(),
                             .frequency = number(),
                             .flags = number(),
                             .forks = number(),
                             .ending = below(5),
                             .ending_code = number(),
                             .lost_calls = number(),
                             .lost_samples = number(),
                             .memory_bytes = number(),
                             .early_ns = number(),
                             .end_clock_ns = number()};
    p.command_size = strlen(p.command) + 1;
    FILL(p.modules, p.module_count, 1, below(rows), name(), (uint8_t *)xstrdup("build id"), below(9),
         number());
    FILL(p.threads, p.thread_count, 0, 1 + below(rows), name(), address(&p), number(), number(), below(4),
         number(), number(), number(), number(), number(), number());
    FILL(p.arcs, p.arc_count, 0, below(rows), below(p.thread_count), address(&p), address(&p), address(&p),
         number());
    FILL(p.nodes, p.node_count, 1, below(rows), below(i), below(3), address(&p));
    FILL(p.samples, p.sample_count, 0, below(rows), below(p.thread_count), below(p.node_count), number(),
         number(), number());
    FILL(p.symbols, p.symbol_count, 0, below(rows), address(&p), number() >> 1, name(), number());
    FILL(p.locations, p.location_count, 0, below(rows), address(&p), name(), name(), name(), number(),
         number());
    p.ending_node = below(p.node_count);
    return p;
}

static struct gmon_file *random_file(long seed, size_t rows)
{
    srand48(seed);
    struct gmon_file *file = xcalloc(1, sizeof *file);
    file->run_id = number();
    file->outcome =
        (struct gmon_outcome){1 + below(1000), below(5), number(), number(), 0, number(), number()};
    FILL(file->histograms, file->histogram_count, 0, 2, 16 * i, 16 * i + 8, 1000, 2, "seconds", 's',
         xmemdup((uint16_t[]){number(), number()}, 4, 4));
    FILL(file->arcs, file->arc_count, 0, 3, number() >> 1, number(), (uint32_t)number());
    file->process_count = 3;
    file->processes = xcalloc(3, sizeof *file->processes);
    for (size_t i = 0; i < 3; i++) {
        file->processes[i] = random_process(rows);
        file->processes[i].histograms_end = i;
        file->processes[i].classic_arcs_end = i + 1;
    }
    return file;
}

#define SAME(field) assert_int_equal(a->field, b->field)
#define SAME_TEXT(field) assert_string_equal(a->field, b->field)
#define SAME_ADDRESS(field) (SAME(field.module), SAME(field.offset))
// With `partly`, a table may be missing altogether.
#define SAME_ROWS(count, first, ...)              \
    do {                                          \
        if (!partly || a->count > (first))        \
            SAME(count);                          \
        for (size_t i = first; i < a->count; i++) \
            __VA_ARGS__;                          \
    } while (0)

static void assert_same_process(const struct gmon_process *a, const struct gmon_process *b, bool partly)
{
    SAME(key), SAME(parent_key), SAME_TEXT(command), SAME(command_size), SAME_TEXT(host), SAME(pid),
        SAME(rank);
    SAME(start_ns), SAME(elapsed_ns), SAME(cpu_ns), SAME(helper_ns), SAME(frequency), SAME(flags),
        SAME(forks);
    SAME(ending), SAME(ending_code), SAME(lost_calls), SAME(lost_samples), SAME(memory_bytes);
    assert_int_equal(a->ending_node, a->node_count > 1 ? b->ending_node : 0);
    SAME_ROWS(
        module_count, 1, SAME_TEXT(modules[i].path), SAME(modules[i].build_id_size), SAME(modules[i].flags),
        assert_memory_equal(a->modules[i].build_id, b->modules[i].build_id, a->modules[i].build_id_size));
    SAME_ROWS(thread_count, 0, SAME_TEXT(threads[i].name), SAME_ADDRESS(threads[i].start_routine),
              SAME(threads[i].tid), SAME(threads[i].thread_count), SAME(threads[i].clock),
              SAME(threads[i].start_ns), SAME(threads[i].elapsed_ns), SAME(threads[i].cpu_ns),
              SAME(threads[i].own_ns), SAME(threads[i].unsampled_ns));
    SAME_ROWS(arc_count, 0, SAME(arcs[i].thread), SAME_ADDRESS(arcs[i].site), SAME_ADDRESS(arcs[i].hook),
              SAME_ADDRESS(arcs[i].function), SAME(arcs[i].count));
    SAME_ROWS(node_count, 1, SAME(nodes[i].parent), SAME(nodes[i].kind), SAME_ADDRESS(nodes[i].address));
    SAME_ROWS(sample_count, 0, SAME(samples[i].thread), SAME(samples[i].node), SAME(samples[i].count),
              SAME(samples[i].user_ns), SAME(samples[i].system_ns));
    SAME_ROWS(symbol_count, 0, SAME_ADDRESS(symbols[i].start), SAME(symbols[i].size),
              SAME_TEXT(symbols[i].name), SAME(symbols[i].flags));
    SAME_ROWS(location_count, 0, SAME_ADDRESS(locations[i].address), SAME_TEXT(locations[i].function),
              SAME_TEXT(locations[i].file), SAME(locations[i].line), SAME_TEXT(locations[i].function_file),
              SAME(locations[i].function_line));
}

// hprof's files say what they are, so the target is a wrong one on purpose.
static struct gmon_file *decode(const struct buffer *bytes, size_t size, struct error *err)
{
    AUTO_FREE uint8_t *exact = xmemdup(bytes->data, size, size);
    struct gmon_target target = {.pointer_size = size < GMON_HPROF_MAGIC_SIZE ? 8 : 4,
                                 .big_endian = size >= GMON_HPROF_MAGIC_SIZE};
    struct gmon_file *file = NULL;
    *err = (struct error){0};
    return gmon_decode(exact, size, target, &file, err) ? file : NULL;
}

static struct gmon_file *through_bytes(const struct gmon_file *file)
{
    struct buffer bytes = {0};
    gmon_encode(file, &bytes);
    struct error err;
    struct gmon_file *copy = decode(&bytes, bytes.size, &err);
    assert_string_equal(err.text, "");
    assert_null(copy->damage);
    buffer_free(&bytes);
    return copy;
}

static void every_field_survives_encoding(void **state)
{
    (void)state;
    for (long seed = 0; seed < 200; seed++) {
        struct gmon_file *b = random_file(seed, 1 + seed), *a = through_bytes(b);
        assert_true(a->from_hprof && !a->has_newer_parts);
        SAME(run_id), SAME(outcome.pid), SAME(outcome.ending), SAME(outcome.ending_code),
            SAME(outcome.elapsed_ns), SAME(outcome.cpu_ns), SAME(outcome.resident_bytes);
        SAME(process_count), SAME(histogram_count), SAME(histograms[1].low), SAME(histograms[1].bins[1]);
        SAME(arc_count), SAME(arcs[2].from), SAME(arcs[2].to), SAME(arcs[2].count);
        for (size_t i = 0; i < a->process_count; i++) {
            assert_same_process(&a->processes[i], &b->processes[i], false);
            SAME(processes[i].histograms_end), SAME(processes[i].classic_arcs_end);
        }
        gmon_file_free(a);
        gmon_file_free(b);
    }
}

static void a_cut_at_any_byte_is_reported_and_costs_only_what_follows(void **state)
{
    (void)state;
    struct gmon_file *whole = random_file(1, 6);
    struct buffer bytes = {0};
    gmon_encode(whole, &bytes);
    size_t most_processes = 0;
    for (size_t size = 0; size < bytes.size; size++) {
        struct error err;
        struct gmon_file *file = decode(&bytes, size, &err);
        const char *message = file ? file->damage : err.text;
        assert_non_null(message);
        assert_memory_equal(message, "offset ", 7);
        assert_in_range(strtoul(message + 7, NULL, 10), 0, size);
        assert_in_range(file ? file->process_count : 0, most_processes, whole->process_count);
        most_processes = file ? file->process_count : 0;
        for (size_t i = 0; i < most_processes; i++)
            assert_same_process(&file->processes[i], &whole->processes[i], i + 1 == most_processes);
        gmon_file_free(file);
    }
    assert_int_equal(most_processes, whole->process_count);
    buffer_free(&bytes);
    gmon_file_free(whole);
}

static void a_changed_byte_never_changes_a_row_or_harms_another_process(void **state)
{
    (void)state;
    struct gmon_file *whole = random_file(2, 6);
    struct buffer bytes = {0};
    gmon_encode(whole, &bytes);
    const uint8_t data_carrier[] = {GMON_TAG_ARC, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    size_t tried = 0;
    for (uint8_t *at = bytes.data; (at = memmem(at, bytes.data + bytes.size - at, data_carrier, 9));
         at += GMON_CARRIER_SIZE, tried++) {
        at[9] ^= 0x10;
        struct error err;
        struct gmon_file *file = decode(&bytes, bytes.size, &err);
        at[9] ^= 0x10;
        assert_non_null(strstr(file->damage, "checksum"));
        assert_in_range(file->process_count, 2, 3);
        for (size_t i = 0, original = 0; i < file->process_count; i++, original++) {
            original += file->processes[i].key != whole->processes[original].key;
            assert_same_process(&file->processes[i], &whole->processes[original], true);
        }
        gmon_file_free(file);
    }
    assert_true(tried > 50);
    buffer_free(&bytes);
    gmon_file_free(whole);
}

static void merged_files_keep_every_process(void **state)
{
    (void)state;
    struct gmon_file *sum = random_file(3, 20), *again = random_file(3, 20);
    again->processes[1].parent_key = again->processes[0].key = 77;
    struct error err;
    assert_true(gmon_absorb(sum, again, &err));
    struct gmon_file *file = through_bytes(sum);
    assert_true(file->process_count == 6 && file->arc_count == 6 && file->histogram_count == 4 &&
                !file->outcome.pid);
    assert_int_not_equal(file->processes[2].key, file->processes[5].key);
    assert_int_equal(file->processes[4].parent_key, file->processes[3].key);
    assert_int_equal(file->processes[5].cpu_ns, file->processes[2].cpu_ns);
    gmon_file_free(file);
    gmon_file_free(sum);
}

struct odd_chunk {
    unsigned kind, flags, version;
    const char *bytes;
    size_t size;
};
#define BYTES(literal) .bytes = literal, .size = sizeof(literal) - 1

// The chunk follows a sound process. Returns the error, the damage or "", which the caller frees.
static char *verdict_on(struct odd_chunk chunk, struct gmon_file **out)
{
    struct buffer bytes = {0}, table = {0};
    gmon_put_header(&bytes, 1);
    size_t begun = gmon_begin_segment(&bytes, 1);
    gmon_put_table(&table, GMON_CHUNK_PROCESS, 1);
    gmon_put_process(&table, &(struct gmon_process){0});
    gmon_put_chunk(&bytes, GMON_CHUNK_PROCESS, 0, table.data, table.size);
    size_t head = bytes.size;
    gmon_put_chunk(&bytes, chunk.kind, chunk.flags, chunk.bytes, chunk.size);
    bytes.data[head + 10] += chunk.version;
    gmon_end_segment(&bytes, begun);
    struct error err;
    *out = decode(&bytes, bytes.size, &err);
    buffer_free(&bytes);
    buffer_free(&table);
    return xstrdup(*out && (*out)->damage ? (*out)->damage : err.text);
}

static void assert_verdict(struct odd_chunk chunk, bool is_accepted, const char *words)
{
    struct gmon_file *file;
    AUTO_FREE char *verdict = verdict_on(chunk, &file);
    if (!strstr(verdict, "offset 104: ") || !strstr(verdict, words) || is_accepted != (file != NULL))
        fail_msg("\"%s\" instead of \"%s\"", verdict, words);
    gmon_file_free(file);
}

static void rows_that_point_nowhere_are_dropped(void **state)
{
    (void)state;
    const struct odd_chunk chunks[] = {
        {GMON_CHUNK_NODES, BYTES("\1\3\0\0\0\0")},       // Its own parent.
        {GMON_CHUNK_NODES, BYTES("\1\3\2\0\0\0")},       // A parent before the root.
        {GMON_CHUNK_NODES, BYTES("\1\3\1\4\0\0")},       // No such kind.
        {GMON_CHUNK_NODES, BYTES("\1\3\1\3\0\0")},       // No such region.
        {GMON_CHUNK_NODES, BYTES("\1\3\1\0\1\0")},       // No such module.
        {GMON_CHUNK_NODES, BYTES("\2\3\1\0\0\0")},       // Too few rows.
        {GMON_CHUNK_NODES, BYTES("\1\2\1\0\0\0")},       // Too few fields.
        {GMON_CHUNK_SAMPLES, BYTES("\1\5\0\0\1\1\1")},   // No such thread.
        {GMON_CHUNK_MODULES, BYTES("\1\3\177path\0\0")}, // A string past the end.
        {GMON_CHUNK_NODES, BYTES("\1\3\1\0\0\377\377\377\377\377\377\377\377\377\2")}, // 65 bits.
    };
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++)
        assert_verdict(chunks[i], true, "table is malformed");
    assert_verdict((struct odd_chunk){GMON_CHUNK_NODES, GMON_CHUNK_DEFLATED, BYTES("\5junk")}, true,
                   "does not inflate");
}

static void what_later_releases_may_add_is_skipped(void **state)
{
    (void)state;
    const struct odd_chunk chunks[] = {{200, BYTES("anything")},
                                       {GMON_CHUNK_NODES, BYTES("\2\4\1\0\0\7\177\1\1\0\11\177")}};
    for (size_t i = 0; i < 2; i++) {
        struct gmon_file *file;
        AUTO_FREE char *verdict = verdict_on(chunks[i], &file);
        assert_string_equal(verdict, "");
        assert_true(file->has_newer_parts);
        assert_true(i == 0 || file->processes->nodes[2].address.offset == 9);
        gmon_file_free(file);
    }
    assert_verdict((struct odd_chunk){GMON_CHUNK_NODES, .version = 1, BYTES("\0\3")}, false, "newer format");
}

static void claims_past_a_limit_are_refused(void **state)
{
    (void)state;
    assert_verdict((struct odd_chunk){GMON_CHUNK_NODES, GMON_CHUNK_DEFLATED, BYTES("\x91\x03..")}, false,
                   "100 times");
    assert_verdict((struct odd_chunk){GMON_CHUNK_NODES, BYTES("\x81\xe1\xeb\x17\3")}, false, "50000000 rows");
    size_t size = 11 << 20;
    AUTO_FREE char *large = xmemdup("\x81\x80\x80\x80\x04", 5, size);
    assert_verdict((struct odd_chunk){GMON_CHUNK_NODES, GMON_CHUNK_DEFLATED, .bytes = large, .size = size},
                   false, "1024 MiB");
}

// Such a chain also deflates past the limit of inflation, which the encoder must avoid.
static void stacks_may_be_as_deep_as_the_limit_and_no_deeper(void **state)
{
    (void)state;
    struct gmon_file *file = random_file(4, 1);
    struct gmon_process *process = file->processes;
    free(process->nodes);
    FILL(process->nodes, process->node_count, 1, GMON_LIMIT_DEPTH + 1, .parent = i - 1);
    struct buffer bytes = {0};
    gmon_encode(file, &bytes);
    struct error err;
    assert_null(decode(&bytes, bytes.size, &err));
    assert_non_null(strstr(err.text, "deeper than the limit of 250000 frames"));
    process->node_count--;
    struct gmon_file *copy = through_bytes(file);
    assert_int_equal(copy->processes->node_count, GMON_LIMIT_DEPTH + 1);
    gmon_file_free(copy);
    gmon_file_free(file);
    buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_encoding),
        cmocka_unit_test(a_cut_at_any_byte_is_reported_and_costs_only_what_follows),
        cmocka_unit_test(a_changed_byte_never_changes_a_row_or_harms_another_process),
        cmocka_unit_test(merged_files_keep_every_process),
        cmocka_unit_test(rows_that_point_nowhere_are_dropped),
        cmocka_unit_test(what_later_releases_may_add_is_skipped),
        cmocka_unit_test(claims_past_a_limit_are_refused),
        cmocka_unit_test(stacks_may_be_as_deep_as_the_limit_and_no_deeper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
