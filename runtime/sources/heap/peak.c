#include "runtime/sources/heap/peak.h"
#include "runtime/sources/heap/spin.h"
#include "runtime/store/live.h"

#include <string.h>

static struct {
    _Alignas(CACHE_LINE) spin_t lock;
    struct balance *first;
    int64_t thread_count, peak_bytes;
    int64_t promised_bytes; // The sum of the ceilings.
} shared;

static int64_t unpromised_bytes(void)
{
    int64_t allowance =
        shared.thread_count * GMON_HEAP_THREAD_ALLOWANCE + shared.peak_bytes / GMON_HEAP_PEAK_PARTS;
    return shared.peak_bytes + (shared.thread_count > 1 ? allowance : 0) - shared.promised_bytes;
}

// Lowers each ceiling to what its thread holds, so that their sum is the size of the heap.
static void take_back_promises(void)
{
    shared.promised_bytes = 0;
    for (struct balance *balance = shared.first; balance; balance = balance->next) {
        int64_t net_bytes = atomic_load_explicit(&balance->net_bytes, memory_order_relaxed);
        atomic_store_explicit(&balance->ceiling, net_bytes, memory_order_relaxed);
        shared.promised_bytes += net_bytes;
    }
}

void peak_enlist(struct balance *balance, uint32_t taker)
{
    if (!spin_take(&shared.lock, taker))
        return;
    balance->next = shared.first;
    shared.first = balance;
    shared.thread_count++;
    spin_release(&shared.lock);
}

// A thread gets what it needs and half of what is left, so it comes back only a few times.
void peak_raise_ceiling(struct balance *balance, uint32_t taker, uint64_t now_ns)
{
    if (!spin_take(&shared.lock, taker))
        return;
    int64_t needed = balance->net_bytes - balance->ceiling;
    if (needed > unpromised_bytes()) {
        take_back_promises();
        needed = 0;
        if (shared.promised_bytes > shared.peak_bytes) {
            shared.peak_bytes = shared.promised_bytes;
            atomic_store_explicit(&store.heap.epoch, store.heap.epoch + 1, memory_order_relaxed);
            atomic_store_explicit(&store.heap.peak_ns, now_ns, memory_order_relaxed);
        }
    }
    int64_t granted = needed + (unpromised_bytes() - needed) / 2;
    atomic_store_explicit(&balance->ceiling, balance->ceiling + granted, memory_order_relaxed);
    shared.promised_bytes += granted;
    spin_release(&shared.lock);
}

// It may run in a handler that has interrupted the lock's holder, so it does without the lock. A
// race only misplaces one ceiling until the promises are next taken back.
void peak_reset(void)
{
    take_back_promises();
    shared.peak_bytes = shared.promised_bytes;
}

void peak_after_fork(void)
{
    memset(&shared, 0, sizeof shared);
}
