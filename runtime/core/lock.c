#include "runtime/core/lock.h"
#include "base/sys.h"

bool lock_try(struct lock *lock, int tid)
{
    int nobody = lock->holder & ~FUTEX_TID_MASK;
    return atomic_compare_exchange_strong(&lock->holder, &nobody, tid);
}

bool lock_take(struct lock *lock, unsigned patience_ms)
{
    int tid = (int)SYS(gettid);
    for (uint64_t since_ns = 0; !lock_try(lock, tid);)
        if (lock->holder == tid || !wait_a_little(&since_ns, patience_ms))
            return false;
    return true;
}

void lock_release(struct lock *lock)
{
    lock->holder = 0;
}

bool lock_is_mine(const struct lock *lock)
{
    return lock->holder == SYS(gettid);
}

void lock_release_at_death(struct robust_list_head *head, struct lock *first, struct lock *second)
{
    *head = (struct robust_list_head){.list.next = &first->link,
                                      .futex_offset = (long)offsetof(struct lock, holder) -
                                                      (long)offsetof(struct lock, link)};
    first->link.next = &second->link;
    second->link.next = &head->list;
    SYS(set_robust_list, head, sizeof *head);
}

// Sleeps rather than spins, since the holder may be waiting for this very CPU.
bool wait_a_little(uint64_t *since_ns, unsigned patience_ms)
{
    enum { SHORTEST_NS = 10000, LONGEST_NS = 2000000 };
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    *since_ns = *since_ns ? *since_ns : now_ns;
    uint64_t waited_ns = now_ns - *since_ns, pause_ns = SHORTEST_NS + waited_ns / 4;
    if (waited_ns >= patience_ms * NS_PER_MS)
        return false;
    struct timespec pause = {0, pause_ns < LONGEST_NS ? (long)pause_ns : LONGEST_NS};
    SYS(nanosleep, &pause, 0);
    return true;
}
