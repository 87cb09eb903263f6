// Samples and calls may be added while this reads, and the copy then lacks some of the newest. What refers to
// something else is read first: records, then stacks, then modules.
#include "analyzer/observe/copy.h"
#include "analyzer/util/memory.h"
#include "base/pages.h"

#include <limits.h>

enum { LARGEST_PIECE = 1 << 30, MOST_THREADS = 1 << 20, MOST_ARC_TABLES = 256, LONGEST_TEXT = PATH_MAX };

// After the first failure nothing more is read.
struct copying {
    const struct subject *subject;
    bool failed;
    struct buffer pieces; // Of struct piece, to free if the attempt fails.
};

struct piece {
    void *pages;
    size_t size;
};

static void *allocate(struct copying *copying, size_t size)
{
    struct piece piece = {copying->failed || size > LARGEST_PIECE ? NULL : pages_get(size), size};
    if (piece.pages)
        buffer_append(&copying->pieces, &piece, sizeof piece);
    copying->failed |= !piece.pages;
    return piece.pages;
}

static bool read_into(struct copying *copying, const void *address, void *out, size_t size)
{
    copying->failed = copying->failed || !subject_read(copying->subject, address, out, size);
    return !copying->failed;
}

// NULL for NULL, and after a failure. A NUL follows the copy.
static void *fetch(struct copying *copying, const void *address, size_t size)
{
    void *copy = address ? allocate(copying, size + (size < SIZE_MAX)) : NULL;
    return copy && read_into(copying, address, copy, size) ? copy : NULL;
}

// It may end just before a hole.
static char *fetch_text(struct copying *copying, const char *address)
{
    enum { STEP = 64 };
    char *text = address ? allocate(copying, LONGEST_TEXT + STEP) : NULL;
    for (size_t done = 0, size; text && done < LONGEST_TEXT && strlen(text) == done; done += size) {
        size = STEP - (uintptr_t)(address + done) % STEP;
        if (!read_into(copying, address + done, text + done, size))
            return NULL;
    }
    return text;
}

// Memory that grows moves, so its address is read again afterwards.
static void expect_unmoved(struct copying *copying, const void *pointer_address, const void *pointer)
{
    const void *now = NULL;
    copying->failed |= read_into(copying, pointer_address, &now, sizeof now) && now != pointer;
}

static struct buffer fetch_buffer(struct copying *copying, const struct buffer *address)
{
    struct buffer its = {0};
    read_into(copying, address, &its, sizeof its);
    struct buffer copy = {fetch(copying, its.data, its.size), its.size, its.size + 1, its.failed};
    expect_unmoved(copying, (const char *)address + offsetof(struct buffer, data), its.data);
    return copy.data ? copy : (struct buffer){.failed = its.failed};
}

// `table` is empty, and has the right shape.
static void fetch_table(struct copying *copying, const struct table *address, struct table *table)
{
    struct table its = {0};
    read_into(copying, address, &its, sizeof its);
    table->capacity = its.rows && its.capacity <= LARGEST_PIECE ? its.capacity : 0;
    table->rows = fetch(copying, its.rows, table_bytes(table));
    expect_unmoved(copying, (const char *)address + offsetof(struct table, rows), its.rows);
    if (!table->rows)
        table->capacity = 0;
    TABLE_EACH (void, row, table)
        table->count++;
    copying->failed |=
        (table->capacity & (table->capacity - 1)) || (table->count && table->count == table->capacity);
}

#define MEMBER(address, type, member) ((const void *)((const char *)(address) + offsetof(type, member)))

// `record` has been read, and still points into the process.
static void follow_record(struct copying *copying, const struct record *address, struct record *record)
{
    struct record empty;
    record_init(&empty);
    record->arcs = empty.arcs;
    record->samples = empty.samples;
    record->counts = empty.counts;
    record->locks = empty.locks;
    record->blocks = empty.blocks;
    fetch_table(copying, MEMBER(address, struct record, arcs), &record->arcs);
    fetch_table(copying, MEMBER(address, struct record, samples), &record->samples);
    fetch_table(copying, MEMBER(address, struct record, counts), &record->counts);
    fetch_table(copying, MEMBER(address, struct record, blocks), &record->blocks);
    fetch_table(copying, MEMBER(address, struct record, locks), &record->locks);
    record->moments = fetch_buffer(copying, MEMBER(address, struct record, moments));
    // The last one may be half written.
    size_t moments = record->moments.size / sizeof(struct moment_row);
    moments -= moments && !((struct moment_row *)record->moments.data)[moments - 1].node;
    record->moments.size = moments * sizeof(struct moment_row);
    record->name[sizeof record->name - 1] = 0;
    copying->failed |= record->first_clock > GMON_CLOCK_TIMER;
}

static void follow_chain(struct copying *copying, struct arc_chain *chain)
{
    const struct arc_table *address = chain->newest;
    int tables_left = MOST_ARC_TABLES;
    chain->newest = NULL;
    for (struct arc_table head = {0}; address && read_into(copying, address, &head, sizeof head);
         address = head.older) {
        copying->failed |= head.capacity > LARGEST_PIECE || --tables_left < 0;
        struct arc_table *table = fetch(copying, address, arc_table_size(head.capacity));
        if (table) {
            table->capacity = head.capacity;
            table->older = chain->newest;
            chain->newest = table;
        }
    }
    for (size_t block = 0; block < SLOT_BLOCKS; block++)
        chain->blocks[block] = fetch(copying, chain->blocks[block], sizeof(struct slot_counts));
}

static bool read_subject(const void *subject, const void *address, void *out, size_t size)
{
    return subject_read(subject, address, out, size);
}

static struct counters fetch_counters(struct copying *copying, struct counters its, size_t count)
{
    copying->failed |= count > LARGEST_PIECE || (count && (!its.counts || !its.taken));
    if (!count)
        return (struct counters){0};
    return (struct counters){fetch(copying, its.counts, count * sizeof *its.counts),
                             fetch(copying, its.taken, count * sizeof *its.taken)};
}

// The calls' targets are read from the process when they are collected.
static void follow_blocks(struct copying *copying, struct store *store)
{
    const struct block_store *address = store->blocks;
    struct block_store *blocks = store->blocks = allocate(copying, sizeof *blocks);
    if (!blocks || !read_into(copying, address, blocks, offsetof(struct block_store, modules)))
        return;
    blocks->lock = (struct lock){0};
    blocks->read = read_subject;
    blocks->context = copying->subject;
    blocks->module_count = MIN(blocks->module_count, BLOCKS_MODULE_LIMIT);
    read_into(copying, MEMBER(address, struct block_store, modules), blocks->modules,
              blocks->module_count * sizeof *blocks->modules);
    BLOCKS_EACH_MODULE (module, blocks) {
        module->records = fetch(copying, module->table.records,
                                (uintptr_t)module->table.records_end - (uintptr_t)module->table.records);
        module->own = fetch_counters(copying, module->own, module->size);
        module->gains = allocate(copying, (module->size + 1) * sizeof *module->gains);
        copying->failed |=
            !module->records ||
            (module->first != BLOCKS_NOT_IN_SETS &&
             (module->first > blocks->used_in_sets || module->size > blocks->used_in_sets - module->first));
    }
}

// Samples that wait in a thread's queue are left for the next copy.
static void follow_threads(struct copying *copying, struct store *store)
{
    _Atomic(struct thread *) *link = &store->first_thread;
    for (size_t count = 0; *link; count++) {
        const struct thread *address = *link;
        struct thread *thread = count < MOST_THREADS ? allocate(copying, sizeof *thread) : NULL;
        *link = thread;
        if (!thread || !read_into(copying, address, thread, offsetof(struct thread, queue)))
            return;
        follow_record(copying, MEMBER(address, struct thread, record), &thread->record);
        follow_chain(copying, &thread->arcs);
        thread->counters = fetch(copying, thread->counters, sizeof *thread->counters);
        if (thread->counters)
            thread->counters->counters =
                fetch_counters(copying, thread->counters->counters, store->blocks->used_in_sets);
        link = &thread->next;
    }
}

static void follow_finished(struct copying *copying, struct store *store)
{
    const struct record *addresses = (const struct record *)store->finished.data;
    store->finished = fetch_buffer(copying, IN_STORE(copying->subject, finished));
    for (size_t i = 0; i < store->finished.size / sizeof *addresses; i++)
        follow_record(copying, addresses + i, (struct record *)store->finished.data + i);
}

static void follow_heap(struct copying *copying, struct store *store)
{
    struct stored_heap *heap = &store->heap;
    uint32_t last = heap->last_chunk;
    heap->history = fetch_buffer(copying, IN_STORE(copying->subject, heap.history));
    heap->chunks =
        last && last < HEAP_CHUNK_LIMIT ? fetch(copying, heap->chunks, (last + 1) * sizeof(void *)) : NULL;
    copying->failed |= last && !heap->chunks;
    for (uint32_t number = 1; number <= last && !copying->failed; number++) {
        struct heap_chunk *chunk = heap->chunks[number] = fetch(copying, heap->chunks[number], sizeof *chunk);
        copying->failed |= !chunk || chunk->row_count > HEAP_CHUNK_ROWS;
    }
    // A peak that came meanwhile has made the rows newer than this copy of the epoch.
    uint64_t epoch = 0;
    read_into(copying, IN_STORE(copying->subject, heap.epoch), &epoch, sizeof epoch);
    heap->epoch = epoch;
}

static void follow_process(struct copying *copying, struct store *store)
{
    const struct process *address = store->process;
    struct process *facts = store->process = fetch(copying, address, sizeof *address);
    if (!facts)
        return;
    facts->options = fetch_buffer(copying, MEMBER(address, struct process, options));
    facts->command = fetch_buffer(copying, MEMBER(address, struct process, command));
    facts->path = fetch_buffer(copying, MEMBER(address, struct process, path));
    facts->forks = fetch(copying, (void *)facts->forks, sizeof *facts->forks);
    facts->peak_bytes = fetch(copying, (void *)facts->peak_bytes, sizeof *facts->peak_bytes);
    copying->failed |= !facts->peak_bytes || !facts->path.data;
}

static void follow_shared(struct copying *copying, struct store *store)
{
    store->arcs = fetch(copying, store->arcs, sizeof *store->arcs);
    for (size_t block = 0; store->arcs && block < SLOT_BLOCKS; block++)
        store->arcs->owners[block] =
            fetch(copying, store->arcs->owners[block], SLOTS_IN_BLOCK * sizeof(struct slot_owner));
    for (struct stored_metric *metric = store->metrics; metric < store->metrics + SOURCE_COUNT; metric++) {
        metric->name = fetch_text(copying, metric->name);
        metric->refusal = fetch_text(copying, metric->refusal);
    }
    store->cycles_shortfall = fetch_text(copying, store->cycles_shortfall);
}

// Only the rows in use are read.
static void follow_regions(struct copying *copying, struct store *store)
{
    const struct region_table *address = store->regions;
    struct region_table *table = store->regions = allocate(copying, sizeof *table);
    if (!table || !read_into(copying, address, table, offsetof(struct region_table, slots)))
        return;
    read_into(copying, MEMBER(address, struct region_table, rows), table->rows,
              regions_count(table) * sizeof *table->rows);
    for (size_t i = 0; i < regions_count(table); i++)
        table->rows[i].name[REGION_NAME_SIZE - 1] = 0;
}

// The exports of a library that was there from the start are large, and its file is seldom gone.
static void follow_modules(struct copying *copying, struct store *store)
{
    const struct module_table *address = store->modules;
    struct module_table *table = store->modules = allocate(copying, sizeof *table);
    if (!table || !read_into(copying, address, table, offsetof(struct module_table, rows)))
        return;
    uint32_t count = module_table_count(table);
    read_into(copying, MEMBER(address, struct module_table, rows), table->rows,
              (count + 1) * sizeof *table->rows);
    for (uint32_t number = 1; number <= count && !copying->failed; number++) {
        struct module_row *row = &table->rows[number];
        struct elf_symbols *exports = &row->exports;
        if (!row->identity)
            continue;
        row->facts.path = fetch_text(copying, row->facts.path);
        row->facts.build_id = fetch(copying, row->facts.build_id, row->facts.build_id_size);
        copying->failed |= !row->facts.path || !row->facts.build_id || exports->count > LARGEST_PIECE;
        if (copying->failed || (number <= table->lasting_count && access(row->facts.path, F_OK) == 0))
            *exports = (struct elf_symbols){0};
        exports->symbols = fetch(copying, exports->symbols, exports->count * sizeof *exports->symbols);
        exports->strings = fetch(copying, exports->strings, exports->strings_size);
        exports->count = exports->symbols && exports->strings ? exports->count : 0;
    }
}

static bool refers_within(const struct record *record, const struct tree *tree)
{
    bool is_within = true;
    TABLE_EACH (struct sample_row, row, &record->samples)
        is_within &= row->node <= tree_size(tree);
    TABLE_EACH (struct count_row, row, &record->counts)
        is_within &= row->source_plus_1 <= SOURCE_COUNT;
    TABLE_EACH (struct lock_row, row, &record->locks)
        is_within &= row->node <= tree_size(tree);
    const struct moment_row *moments = (const struct moment_row *)record->moments.data;
    for (size_t i = 0; i < record->moments.size / sizeof *moments; i++)
        is_within &= moments[i].source < SOURCE_COUNT;
    return is_within;
}

static bool is_consistent(const struct store *store)
{
    bool is_within = true;
    for (const struct thread *thread = store->first_thread; thread; thread = thread->next)
        is_within &= refers_within(&thread->record, &store->tree);
    for (size_t i = 0; i < store->finished.size / sizeof(struct record); i++)
        is_within &= refers_within((const struct record *)store->finished.data + i, &store->tree);
    return is_within;
}

// The counter that a move raises last is read first.
static bool read_moves(struct copying *copying, unsigned *moves)
{
    unsigned done = 0;
    return read_into(copying, IN_STORE(copying->subject, moves_done), &done, sizeof done) &&
           read_into(copying, IN_STORE(copying->subject, moves_begun), moves, sizeof *moves) &&
           *moves == done;
}

static struct store *attempt(struct copying *copying)
{
    unsigned before = 0, after = 0;
    struct store *store =
        read_moves(copying, &before) ? fetch(copying, (void *)copying->subject->store, sizeof *store) : NULL;
    if (!store)
        return NULL;
    store->proc_id = copying->subject->pid;
    follow_process(copying, store);
    follow_blocks(copying, store);
    follow_threads(copying, store);
    follow_finished(copying, store);
    follow_heap(copying, store);
    store->tree = (struct tree){.nodes = fetch_buffer(copying, IN_STORE(copying->subject, tree.nodes))};
    follow_regions(copying, store);
    follow_shared(copying, store);
    follow_modules(copying, store);
    bool is_sound = read_moves(copying, &after) && after == before && store->arcs && is_consistent(store);
    return is_sound ? store : NULL;
}

struct store *store_copy(const struct subject *subject, unsigned patience_ms)
{
    uint64_t since_ns = 0;
    char byte;
    do {
        struct copying copying = {.subject = subject};
        struct store *store = attempt(&copying);
        if (store) {
            store_serve_requests(store);
            return store;
        }
        for (size_t i = 0; i < copying.pieces.size / sizeof(struct piece); i++)
            pages_put(((struct piece *)copying.pieces.data)[i].pages,
                      ((struct piece *)copying.pieces.data)[i].size);
        buffer_free(&copying.pieces);
    } while (subject_read(subject, (void *)subject->store, &byte, 1) &&
             wait_a_little(&since_ns, patience_ms));
    return NULL;
}
