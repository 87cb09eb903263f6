#include "runtime/sources/heap/spin.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"

// Patience comes in rounds, because a debugger or SIGSTOP can use one up.
enum { SPINS = 2000, PATIENCE_MS = 2000, ROUNDS = 3 };

atomic_bool spin_is_stuck;
const char *spin_is_alone = "";

// The taker holds it already if a signal handler left by longjmp.
static bool try_to_take(spin_t *lock, uint32_t taker)
{
    uint32_t holder = *lock;
    return holder == taker || (!holder && atomic_compare_exchange_strong(lock, &holder, taker));
}

bool spin_wait(spin_t *lock, uint32_t taker)
{
    for (int i = 0; i < SPINS; i++)
        if (try_to_take(lock, taker))
            return true;
    for (int round = 0; round < ROUNDS; round++)
        for (uint64_t since_ns = 0; !spin_is_stuck && wait_a_little(&since_ns, PATIENCE_MS);)
            if (try_to_take(lock, taker))
                return true;
    spin_is_stuck = true;
    process.flags |= GMON_PROCESS_HEAP_LOST;
    return false;
}
