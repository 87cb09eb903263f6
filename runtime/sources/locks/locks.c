#include "runtime/sources/locks/locks.h"
#include "base/sys.h"
#include "runtime/core/modules.h"
#include "runtime/sources/locks/intercept.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>

// The mutexes that threads were last seen to sleep on. The watcher writes them. Each is an address, whose
// lowest bit says that the mutex is shared between processes.
enum { KNOWN_MUTEXES = 16, IS_SHARED = 1 };
static _Atomic uintptr_t mutexes[KNOWN_MUTEXES];
static unsigned next_mutex;

// A global is named by its module and its address there.
static frame_t place_of_lock(uintptr_t address)
{
    size_t count;
    const struct place *places = modules_lasting(&count);
    for (const struct place *place = places; place < places + count; place++)
        if (elf_image_segment(&place->image, address))
            return place_frame(place, address);
    return frame_make(0, address);
}

static void add_use(struct lock_uses *uses, uintptr_t address, enum gmon_lock_role role, uint32_t threads)
{
    if (threads && uses->count < MOST_LOCK_USES) {
        uses->items[uses->count].use = lock_use_make(place_of_lock(address), role);
        uses->items[uses->count++].threads = threads;
    }
}

// The mutex may have been freed and unmapped, so only the kernel reads it: this compares the word, and moves
// nobody.
static bool is_owner(uintptr_t mutex, int tid)
{
    uintptr_t owner = (mutex & ~(uintptr_t)IS_SHARED) + offsetof(pthread_mutex_t, __data.__owner);
    return SYS(futex, owner, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, owner, tid) == 0;
}

// Moving the sleepers to the word on which they already sleep wakes none and keeps their order, but counts
// them. The kernel refuses that for a mutex with priority inheritance, if it has any.
static uint32_t count_sleepers(uintptr_t mutex)
{
    uintptr_t word = mutex & ~(uintptr_t)IS_SHARED;
    long count =
        SYS(futex, word, mutex & IS_SHARED ? FUTEX_REQUEUE : FUTEX_REQUEUE_PRIVATE, 0, INT_MAX, word);
    return count >= 0 ? (uint32_t)count : count == -EINVAL;
}

static void add_holdings(struct lock_uses *uses, const struct thread *thread)
{
    for (size_t i = 0; i < KNOWN_MUTEXES; i++) {
        uintptr_t mutex = mutexes[i];
        if (mutex && is_owner(mutex, thread->tid))
            add_use(uses, mutex & ~(uintptr_t)IS_SHARED, GMON_LOCK_HELD, count_sleepers(mutex));
    }
    for (size_t i = smaller(thread->locks.held_count, HELD_LOCK_LIMIT); i--;) {
        uintptr_t lock = thread->locks.held[i];
        add_use(uses, lock, GMON_LOCK_HELD, intercept_count_waiters(lock));
    }
}

struct lock_uses locks_of_running(const struct thread *thread)
{
    struct lock_uses uses = {0};
    if (thread->locks.wanted)
        add_use(&uses, thread->locks.wanted, GMON_LOCK_SPUN_FOR, 1);
    add_holdings(&uses, thread);
    return uses;
}

// What glibc's mutexes wait for: a word of 2, or in a robust one an owner with waiters. Condition variables,
// semaphores and joins mostly wait for other values, and the reader tells the rest by their stacks.
static uintptr_t mutex_slept_on(const struct procfs_numbers *call)
{
    enum { NUMBER, WORD, OPERATION, VALUE, CONTENDED = 2, LOCK_PI2 = 13 };
    if (call->count <= VALUE + 2 || call->items[NUMBER] != SYS_futex)
        return 0;
    uint32_t operation = call->items[OPERATION] & (uint32_t)FUTEX_CMD_MASK, value = call->items[VALUE];
    bool is_mutex = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET
                        ? value == CONTENDED || value & FUTEX_WAITERS
                        : operation == FUTEX_LOCK_PI || operation == LOCK_PI2;
    return is_mutex ? call->items[WORD] | (call->items[OPERATION] & FUTEX_PRIVATE_FLAG ? 0 : IS_SHARED) : 0;
}

static void remember(uintptr_t mutex)
{
    for (size_t i = 0; i < KNOWN_MUTEXES; i++)
        if (mutexes[i] == mutex)
            return;
    mutexes[next_mutex++ % KNOWN_MUTEXES] = mutex;
}

struct lock_uses locks_of_blocked(const struct thread *thread, const struct procfs_numbers *call)
{
    struct lock_uses uses = {0};
    uintptr_t wanted = thread->locks.wanted, mutex = wanted ? 0 : mutex_slept_on(call);
    if (mutex)
        remember(mutex);
    if (wanted || mutex)
        add_use(&uses, wanted ?: mutex & ~(uintptr_t)IS_SHARED, GMON_LOCK_SLEPT_FOR, 1);
    add_holdings(&uses, thread);
    return uses;
}
