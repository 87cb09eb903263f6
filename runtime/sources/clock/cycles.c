#include "runtime/sources/clock/cycles.h"
#include "base/event_open.h"
#include "runtime/store/live.h"

#include <stdatomic.h>

enum { NS_PER_US = 1000 };
// The guess decides only how many samples the first window has, and never their weight.
enum { GUESSED_MHZ = 3000, SLOWEST_CREDIBLE_MHZ = 50 };
// A window is so many measurements. The first is short, so that a bad guess or a dead counter does not last.
enum { FIRST_WINDOW = 8, LONGEST_WINDOW = 64 };

static _Atomic(const char *) refusal;
static _Atomic uint64_t mhz = GUESSED_MHZ;
// Shared, so that threads too short to fill a window still add up to one. Two that add at the moment when it
// closes can put one measurement's cycles and time in different windows; the next window corrects that.
static _Atomic uint64_t window_cycles, window_ns;
static atomic_uint window_filled, window_size = FIRST_WINDOW;

const char *cycles_refusal(void)
{
    return refusal;
}

void cycles_refuse(const char *reason)
{
    atomic_compare_exchange_strong(&refusal, &(const char *){NULL}, reason);
    cycles_note_shortfall(reason);
}

void cycles_note_shortfall(const char *reason)
{
    atomic_compare_exchange_strong(&store.cycles_shortfall, &(const char *){NULL}, reason);
}

uint64_t cycles_in(uint64_t ns)
{
    return proportion(ns, mhz, NS_PER_US);
}

void cycles_measure(uint64_t cycles, uint64_t ns)
{
    window_cycles += cycles;
    window_ns += ns;
    unsigned filled = ++window_filled, size = window_size;
    if (filled < size || !atomic_compare_exchange_strong(&window_filled, &filled, 0))
        return;
    window_size = (unsigned)smaller(2 * (uint64_t)size, LONGEST_WINDOW);
    uint64_t all_cycles = atomic_exchange(&window_cycles, 0), all_ns = atomic_exchange(&window_ns, 0);
    uint64_t measured_mhz = proportion(all_cycles, NS_PER_US, all_ns);
    if (measured_mhz >= SLOWEST_CREDIBLE_MHZ)
        mhz = measured_mhz;
    else
        cycles_refuse(event_dead_counter);
}
