#include "runtime/sources/heap/ledger.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/sources/heap/callers.h"
#include "runtime/sources/heap/peak.h"
#include "runtime/sources/heap/spin.h"
#include "runtime/store/live.h"

#include <errno.h>

// As in the store, later threads are pooled by start routine: a new one looks at a few ledgers for one whose
// thread is gone.
enum { LEDGERS_KEPT_APART = 128, LEDGERS_TRIED = 16, PATIENCE_MS = 5000 };
// The clock is read for a large block, after a sample, and after a 32nd more calls, but at least this often.
enum { LARGE_BLOCK = 128 << 10, CALLS_SHARE = 32, MOST_CALLS_UNTIMED = 1024 };
// The keys of a ledger's memo: its row for a node, and its row for freeing the blocks of another's row.
enum { ROW_OF_NODE = 1, ROW_OF_ROW };
enum { NO_ROW = 0, IGNORED_ROW = 1 }; // Chunk 0 does not exist.

struct ledger {
    uint32_t number; // From 1.
    const struct thread *thread;
    uintptr_t busy_at; // The stack pointer of the call that is using it, or 0.
    uint64_t serial;
    const void *last_block; // Until it is freed.
    uint64_t calls, calls_at_next_look, seen_cpu_ns, now_ns;
    struct balance balance;
    struct memo rows;
    struct callers callers;

    // Guarded by the store's lock.
    int tid;
    frame_t start_routine;
    uint32_t newest_chunk;
};

static THREAD_LOCAL struct ledger *this_ledger;
static uint32_t loader_module, cxx_module, quadmath_module;
// Guarded by the store's lock.
static struct buffer ledgers;
static size_t next_to_try;

static void note_loss(void)
{
    process.flags |= GMON_PROCESS_HEAP_LOST;
}

// Taking a ledger.

static struct ledger *find_abandoned(const struct thread *thread)
{
    struct ledger **all = (struct ledger **)ledgers.data;
    size_t pooled = less_or_zero(ledgers.size / sizeof(void *), LEDGERS_KEPT_APART);
    for (size_t tries = smaller(pooled, LEDGERS_TRIED); tries--;) {
        struct ledger *ledger = all[LEDGERS_KEPT_APART + next_to_try++ % pooled];
        if (ledger->start_routine != thread->record.start_routine ||
            SYS(tgkill, process.pid, ledger->tid, 0) != -ESRCH)
            continue;
        for (uint32_t chunk = ledger->newest_chunk; chunk; chunk = store.heap.chunks[chunk]->older)
            store.heap.chunks[chunk]->tid = 0;
        return ledger;
    }
    return NULL;
}

static struct ledger *add_ledger(void)
{
    struct ledger *ledger = pages_get(sizeof *ledger);
    struct ledger **room =
        ledger && memo_empty(&ledger->rows) ? buffer_extend(&ledgers, sizeof(void *)) : NULL;
    if (!room) {
        pages_put(ledger, sizeof *ledger);
        return NULL;
    }
    ledger->number = (uint32_t)(ledgers.size / sizeof(void *));
    peak_enlist(&ledger->balance, ledger->number);
    return *room = ledger;
}

static void take_ledger(void *unused)
{
    (void)unused;
    if (this_ledger || !this_thread || !lock_take(&store.lock, PATIENCE_MS))
        return;
    struct ledger *ledger = find_abandoned(this_thread) ?: add_ledger();
    if (ledger) {
        ledger->thread = this_thread;
        ledger->tid = this_thread->tid;
        ledger->start_routine = this_thread->record.start_routine;
        ledger->busy_at = 0;
        ledger->last_block = NULL;
        callers_restart(&ledger->callers, this_thread);
    }
    lock_release(&store.lock);
    this_ledger = ledger;
}

// A signal handler runs below the call that it interrupts, or on a stack of its own. A call from no deeper
// in the thread's stack shows that a handler left by longjmp.
static struct ledger *enter_slowly(uintptr_t sp)
{
    if (spin_is_stuck || guest_is_inside())
        return NULL;
    if (!this_ledger && process_is_profiled() && arcs_chain_of_this_thread())
        guest_run(take_ledger, NULL);
    struct ledger *ledger = this_ledger;
    if (ledger && !ledger->busy_at)
        return ledger;
    note_loss();
    if (!ledger || sp < ledger->busy_at || sp >= ledger->callers.bounds.high)
        return NULL;
    callers_restart(&ledger->callers, ledger->thread);
    return ledger;
}

// NULL if this call cannot be recorded.
__attribute__((always_inline)) static inline struct ledger *enter(void)
{
    struct ledger *ledger = this_ledger;
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    if (!ledger || ledger->busy_at || atomic_load_explicit(&spin_is_stuck, memory_order_relaxed))
        ledger = enter_slowly(sp);
    if (ledger)
        ledger->busy_at = sp;
    atomic_signal_fence(memory_order_seq_cst);
    return ledger;
}

static inline void leave(struct ledger *ledger)
{
    atomic_signal_fence(memory_order_seq_cst);
    ledger->busy_at = 0;
}

// Rows.

static inline struct heap_chunk *chunk_of(uint32_t row)
{
    return store.heap.chunks[row / HEAP_CHUNK_ROWS];
}

static inline struct heap_row *row_at(uint32_t row)
{
    return &chunk_of(row)->rows[row % HEAP_CHUNK_ROWS];
}

static bool add_chunk(struct ledger *ledger)
{
    struct stored_heap *heap = &store.heap;
    heap->chunks = heap->chunks ?: pages_get(HEAP_CHUNK_LIMIT * sizeof(void *));
    struct heap_chunk *chunk =
        heap->chunks && heap->last_chunk + 1 < HEAP_CHUNK_LIMIT ? pages_get(sizeof *chunk) : NULL;
    if (!chunk)
        return false;
    chunk->writer = ledger;
    chunk->tid = ledger->tid;
    chunk->start_routine = ledger->start_routine;
    chunk->older = ledger->newest_chunk;
    heap->chunks[heap->last_chunk + 1] = chunk;
    ledger->newest_chunk = ++heap->last_chunk;
    return true;
}

static uint32_t module_at(uint32_t node)
{
    return node ? frame_address(tree_node(&store.tree, node)->frame).module : 0;
}

static bool is_constructor_of(uint32_t node, uint32_t module)
{
    return module && module_at(node) == module &&
           module_at(tree_node(&store.tree, node)->parent) == loader_module;
}

// The C++ library sets memory aside for exceptions when it is loaded, whatever the program does.
static bool is_exception_reserve(uint32_t node)
{
    return is_constructor_of(node, cxx_module);
}

// The loader keeps its tables, and libc those of the printf formats that gfortran's libquadmath registers.
static bool is_kept_by_system(uint32_t node)
{
    return node && loader_module &&
           (module_at(node) == loader_module ||
            is_constructor_of(tree_node(&store.tree, node)->parent, quadmath_module));
}

static uint32_t add_row(struct ledger *ledger, struct memo_entry wanted)
{
    uint32_t number = (uint32_t)wanted.node;
    if (wanted.key == ROW_OF_NODE && is_exception_reserve(number))
        return IGNORED_ROW;
    if ((!ledger->newest_chunk || store.heap.chunks[ledger->newest_chunk]->row_count == HEAP_CHUNK_ROWS) &&
        !add_chunk(ledger))
        return NO_ROW;
    struct heap_chunk *chunk = store.heap.chunks[ledger->newest_chunk];
    struct heap_row *row = &chunk->rows[chunk->row_count];
    row->node = wanted.key == ROW_OF_NODE ? number : row_at(number)->node;
    row->allocator = wanted.key == ROW_OF_NODE ? ledger->newest_chunk : number / HEAP_CHUNK_ROWS;
    row->is_systems = is_kept_by_system(row->node);
    return ledger->newest_chunk * HEAP_CHUNK_ROWS + chunk->row_count++;
}

static void add_row_with_lock(void *argument)
{
    struct memo_entry *wanted = argument;
    if (!this_ledger || !lock_take(&store.lock, PATIENCE_MS))
        return;
    wanted->value = add_row(this_ledger, *wanted);
    lock_release(&store.lock);
    if (wanted->value != NO_ROW)
        memo_add(&this_ledger->rows, *wanted);
}

static inline uint32_t find_row(struct ledger *ledger, uint64_t kind, uint32_t number)
{
    const struct memo_entry *entry = memo_search(&ledger->rows, kind, number);
    if (entry->key)
        return (uint32_t)entry->value;
    struct memo_entry wanted = {kind, number, NO_ROW};
    guest_run(add_row_with_lock, &wanted);
    if (wanted.value == NO_ROW)
        note_loss();
    return (uint32_t)wanted.value;
}

// Charging.

static void add_levels(void *unused)
{
    (void)unused;
    if (!lock_take(&store.lock, 0))
        return;
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= store.heap.level_due_ns)
        heap_add_levels(&store, now_ns);
    lock_release(&store.lock);
}

static void look_at_clock(struct ledger *ledger)
{
    ledger->now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (ledger->now_ns >= store.heap.level_due_ns)
        guest_run(add_levels, NULL);
    ledger->calls_at_next_look = ledger->calls + smaller(ledger->calls / CALLS_SHARE, MOST_CALLS_UNTIMED);
    ledger->seen_cpu_ns = ledger->thread->guest.seen_cpu_ns;
}

// Returns the thread's new balance.
static inline int64_t change(struct ledger *ledger, struct heap_row *row, int64_t bytes)
{
    if (++ledger->calls > ledger->calls_at_next_look || bytes >= LARGE_BLOCK || bytes <= -LARGE_BLOCK ||
        ledger->seen_cpu_ns != ledger->thread->guest.seen_cpu_ns)
        look_at_clock(ledger);
    uint64_t epoch = atomic_load_explicit(&store.heap.epoch, memory_order_relaxed);
    if (row->epoch != epoch) {
        row->peak_bytes = row->live_bytes;
        row->epoch = epoch;
    }
    row->live_bytes += bytes;
    int64_t net_bytes = atomic_load_explicit(&ledger->balance.net_bytes, memory_order_relaxed) + bytes;
    atomic_store_explicit(&ledger->balance.net_bytes, net_bytes, memory_order_relaxed);
    return net_bytes;
}

// A row may be the parent's, if a signal handler forked in the middle of a call.
static inline bool is_row(uint32_t row)
{
    return row / HEAP_CHUNK_ROWS - 1 < atomic_load_explicit(&store.heap.last_chunk, memory_order_relaxed);
}

static inline void release(struct ledger *ledger, struct block block, bool was_last)
{
    if (!is_row(block.row))
        return;
    bool is_own = chunk_of(block.row)->writer == ledger;
    uint32_t number = is_own ? block.row : find_row(ledger, ROW_OF_ROW, block.row);
    if (!is_row(number))
        return;
    row_at(number)->counts.temporaries += was_last && is_own;
    change(ledger, row_at(number), -(int64_t)block.size);
}

static inline void charge(struct ledger *ledger, const void *address, struct block block)
{
    struct heap_row *row = row_at(block.row);
    row->counts.allocations++;
    row->counts.bytes += block.size;
    struct block stale;
    if (!spans_add((uintptr_t)address, block, ledger->number, &stale)) {
        note_loss();
        return;
    }
    if (stale.row)
        release(ledger, stale, false);
    if (change(ledger, row, (int64_t)block.size) >
        atomic_load_explicit(&ledger->balance.ceiling, memory_order_relaxed))
        peak_raise_ceiling(&ledger->balance, ledger->number, ledger->now_ns);
}

uint64_t ledger_serial(void)
{
    return this_ledger ? this_ledger->serial : 0;
}

void ledger_allocated(const void *address, size_t size, uint64_t serial, const struct walk_point *here)
{
    struct ledger *ledger = address && !guest_is_inside() ? enter() : NULL;
    if (!ledger)
        return;
    bool is_counted = ledger->serial != serial && ledger->last_block == address;
    ledger->serial++;
    ledger->last_block = address;
    if (!is_counted && !process_is_paused(&process)) {
        uint32_t row = find_row(ledger, ROW_OF_NODE, callers_node(&ledger->callers, ledger->thread, here));
        if (is_row(row))
            charge(ledger, address, (struct block){size ?: 1, row}); // An empty block can leak too.
    }
    leave(ledger);
}

void ledger_freeing(const void *address)
{
    struct ledger *ledger = address ? enter() : NULL;
    if (!ledger)
        return;
    bool was_last = ledger->last_block == address;
    release(ledger, spans_remove((uintptr_t)address, ledger->number), was_last);
    ledger->last_block = was_last ? NULL : ledger->last_block;
    leave(ledger);
}

struct block ledger_withdraw(const void *address)
{
    struct ledger *ledger = address ? enter() : NULL;
    if (!ledger)
        return (struct block){0};
    struct block block = spans_remove((uintptr_t)address, ledger->number);
    leave(ledger);
    return block;
}

void ledger_settle(const void *address, struct block block, bool is_gone)
{
    struct ledger *ledger = block.row ? enter() : NULL;
    if (!ledger)
        return;
    if (is_gone)
        release(ledger, block, false);
    else if (!spans_add((uintptr_t)address, block, ledger->number, &(struct block){0}))
        note_loss();
    leave(ledger);
}

void ledger_excuse(const void *address)
{
    if (!address || !store.heap.last_chunk)
        return;
    take_ledger(NULL);
    if (this_ledger && !this_ledger->busy_at)
        ledger_settle(address, ledger_withdraw(address), true);
}

void ledger_start(uint32_t loader, uint32_t cxx_library, uint32_t quadmath)
{
    loader_module = loader;
    cxx_module = cxx_library;
    quadmath_module = quadmath;
}

void ledger_after_fork(void)
{
    this_ledger = NULL;
    ledgers = (struct buffer){0};
    spin_is_stuck = false;
}
