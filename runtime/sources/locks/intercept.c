#include "runtime/sources/locks/intercept.h"
#include "runtime/core/redirect.h"
#include "runtime/store/live.h"

// What each thread waits for, where a signal handler in another can read it: the list of threads needs a
// lock. With more threads than slots, some share one, and a waiter can go uncounted.
enum { SLOTS = 256 };
static struct {
    _Alignas(CACHE_LINE) volatile uintptr_t wanted;
} slots[SLOTS];
static atomic_size_t slots_given;

uint32_t intercept_count_waiters(uintptr_t lock)
{
    uint32_t count = 0;
    for (size_t i = smaller(slots_given, SLOTS); i--;)
        count += slots[i].wanted == lock;
    return count;
}

// The other threads are gone.
void intercept_after_fork(void)
{
    for (size_t i = smaller(slots_given, SLOTS); i--;)
        slots[i].wanted = 0;
}

// NULL for a thread that the runtime has not met, and where one of these functions calls another.
static inline struct thread_locks *begin_wait(uintptr_t lock)
{
    struct thread_locks *locks = this_thread ? &this_thread->locks : NULL;
    if (!locks || locks->wanted)
        return NULL;
    if (!locks->slot)
        locks->slot = &slots[slots_given++ % SLOTS].wanted;
    locks->wanted = lock;
    *locks->slot = lock;
    return locks;
}

static inline void end_wait(struct thread_locks *locks, uintptr_t lock, bool is_taken)
{
    if (!locks)
        return;
    *locks->slot = 0;
    size_t count = locks->held_count;
    if (is_taken && count < HELD_LOCK_LIMIT) {
        locks->held[count] = lock;
        locks->held_count = count + 1;
    }
    locks->wanted = 0;
}

static inline void forget(uintptr_t lock)
{
    struct thread_locks *locks = this_thread ? &this_thread->locks : NULL;
    for (size_t count = locks ? locks->held_count : 0, i = count; i--;)
        if (locks->held[i] == lock) {
            locks->held[i] = locks->held[count - 1];
            locks->held_count = count - 1;
            return;
        }
}

// Each of the functions takes at most four integers or pointers, and returns an int or nothing.
typedef int lock_function(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth);

// Each row has the function, the lock, and for a taker whether it succeeded. Fortran's names end in "_".
// clang-format off
#define TAKERS(EACH) \
    EACH(pthread_rwlock_rdlock, first, result == 0) \
    EACH(pthread_rwlock_wrlock, first, result == 0) \
    EACH(pthread_rwlock_tryrdlock, first, result == 0) \
    EACH(pthread_rwlock_trywrlock, first, result == 0) \
    EACH(pthread_rwlock_timedrdlock, first, result == 0) \
    EACH(pthread_rwlock_timedwrlock, first, result == 0) \
    EACH(pthread_rwlock_clockrdlock, first, result == 0) \
    EACH(pthread_rwlock_clockwrlock, first, result == 0) \
    EACH(GOMP_critical_start, GMON_UNNAMED_CRITICAL, true) \
    EACH(GOMP_critical_name_start, first, true) \
    EACH(__kmpc_critical, third, true) \
    EACH(__kmpc_critical_with_hint, third, true) \
    EACH(omp_set_lock, first, true) \
    EACH(omp_set_lock_, first, true) \
    EACH(omp_test_lock, first, result != 0) \
    EACH(omp_test_lock_, first, result != 0)
#define RELEASERS(EACH) \
    EACH(pthread_rwlock_unlock, first) \
    EACH(GOMP_critical_end, GMON_UNNAMED_CRITICAL) \
    EACH(GOMP_critical_name_end, first) \
    EACH(__kmpc_end_critical, third) \
    EACH(omp_unset_lock, first) \
    EACH(omp_unset_lock_, first)
// clang-format on

#define DEFINE_TAKER(name, lock, is_taken)                                                       \
    static void *real_##name;                                                                    \
    static int wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth) \
    {                                                                                            \
        struct thread_locks *locks = begin_wait(lock);                                           \
        int result = ((lock_function *)real_##name)(first, second, third, fourth);               \
        end_wait(locks, lock, is_taken);                                                         \
        return result;                                                                           \
    }
#define DEFINE_RELEASER(name, lock)                                                              \
    static void *real_##name;                                                                    \
    static int wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth) \
    {                                                                                            \
        forget(lock);                                                                            \
        return ((lock_function *)real_##name)(first, second, third, fourth);                     \
    }
TAKERS(DEFINE_TAKER)
RELEASERS(DEFINE_RELEASER)

#define ROW(name, ...) {#name, (void *)wrap_##name, &real_##name},

// Releasers come first: were only some calls redirected, a lock must not seem to be held for ever.
void intercept_start(void)
{
    static const struct redirection releasers[] = {RELEASERS(ROW)}, takers[] = {TAKERS(ROW)};
    enum {
        RELEASER_COUNT = sizeof releasers / sizeof *releasers,
        TAKER_COUNT = sizeof takers / sizeof *takers
    };
    if (!process.settings.wall)
        return;
    for (size_t i = 0; i < RELEASER_COUNT; i++)
        *releasers[i].real = redirect_find(releasers[i].name, NULL);
    for (size_t i = 0; i < TAKER_COUNT; i++)
        *takers[i].real = redirect_find(takers[i].name, NULL);
    if (redirect_calls(releasers, RELEASER_COUNT))
        redirect_calls(takers, TAKER_COUNT);
}
