#include "runtime/control/regions.h"
#include "gmon/write.h"
#include "runtime/core/process.h"
#include "runtime/store/thread.h"

#include <string.h>

// Region 0 stands for all that came after the table was full.
enum { REGION_LIMIT = 1024, NAME_SIZE = 112, SLOTS = 2 * REGION_LIMIT };

static struct region {
    char name[NAME_SIZE];
    _Atomic uint64_t entries, elapsed_ns;
} table[REGION_LIMIT];
static atomic_uint last_number;
static _Atomic uint16_t slots[SLOTS];
static _Atomic uint64_t forgotten_ns;

// Two threads may each take a row for one new name. The loser's stays unused.
static uint32_t number_of(const char *name, size_t size)
{
    uint32_t hash = 0, fresh = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + (uint8_t)name[i];
    for (hash = hash * 0x9e3779b1 >> 16;; hash++) {
        uint16_t number = slots[hash % SLOTS];
        if (!number) {
            if (!fresh && (last_number >= REGION_LIMIT || (fresh = ++last_number) >= REGION_LIMIT))
                return 0;
            memcpy(table[fresh].name, name, size);
            if (atomic_compare_exchange_strong(&slots[hash % SLOTS], &number, (uint16_t)fresh))
                return fresh;
        }
        if (memcmp(table[number].name, name, size) == 0 && !table[number].name[size])
            return number;
    }
}

static uint64_t read_clock(struct regions *regions)
{
    regions->is_busy = true;
    uint64_t now_ns = process_active_ns();
    regions->is_busy = false;
    return now_ns;
}

void regions_begin(struct regions *regions, const char *name, size_t size)
{
    size_t depth = regions->depth;
    uint32_t number = number_of(name, smaller(size, NAME_SIZE - 1));
    if (!process.paused)
        table[number].entries++;
    if (depth < REGION_DEPTH) {
        regions->open[depth].number = number;
        regions->open[depth].since_ns = read_clock(regions);
    }
    atomic_store_explicit(&regions->depth, depth + 1, memory_order_release);
}

// A region that is open twice over is timed once.
static uint64_t open_ns(const struct regions *regions, size_t depth, uint64_t now_ns)
{
    for (size_t i = 0; i < depth; i++)
        if (regions->open[i].number == regions->open[depth].number)
            return 0;
    uint64_t since_ns = regions->open[depth].since_ns, floor_ns = forgotten_ns;
    return less_or_zero(now_ns, since_ns > floor_ns ? since_ns : floor_ns);
}

bool regions_end(struct regions *regions)
{
    size_t depth = regions->depth;
    if (!depth--)
        return false;
    uint32_t number = depth < REGION_DEPTH ? regions->open[depth].number : 0;
    uint64_t ns = depth < REGION_DEPTH ? open_ns(regions, depth, read_clock(regions)) : 0;
    atomic_store_explicit(&regions->depth, depth, memory_order_release);
    table[number].elapsed_ns += ns;
    return true;
}

void regions_push_frames(const struct regions *regions, struct fold *stack)
{
    for (size_t i = smaller(regions->depth, REGION_DEPTH); i--;)
        fold_push(stack, FRAME_REGION | regions->open[i].number);
}

bool regions_exist(void)
{
    return last_number;
}

static size_t row_count(void)
{
    return last_number ? smaller(last_number + 1, REGION_LIMIT) : 0;
}

void regions_forget(void)
{
    if (!last_number)
        return;
    forgotten_ns = process_active_ns();
    for (size_t i = 0; i < row_count(); i++)
        table[i].entries = table[i].elapsed_ns = 0;
}

bool regions_put(struct buffer *chunk)
{
    static uint64_t unfinished_ns[REGION_LIMIT];
    size_t count = row_count();
    if (!count)
        return false;
    memset(unfinished_ns, 0, sizeof unfinished_ns);
    uint64_t now_ns = process_active_ns();
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        for (size_t i = thread->ended ? 0 : smaller(thread->regions.depth, REGION_DEPTH); i--;)
            unfinished_ns[thread->regions.open[i].number] += open_ns(&thread->regions, i, now_ns);
    gmon_put_table(chunk, GMON_CHUNK_REGIONS, count);
    for (size_t i = 0; i < count; i++)
        gmon_put_region(chunk, &(struct gmon_region){i ? table[i].name : "(too many names)", table[i].entries,
                                                     table[i].elapsed_ns + unfinished_ns[i]});
    return true;
}
