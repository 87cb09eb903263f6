// format.h: the constants of the profile file, which man/hprof.5 describes.
#pragma once
#include <stdint.h>

enum {
    GMON_HEADER_SIZE = 20,
    GMON_VERSION = 1,
    GMON_TAG_HISTOGRAM = 0,
    GMON_TAG_ARC = 1,
    GMON_TAG_BLOCKS = 2,
    GMON_CARRIER_SIZE = 21,
    GMON_CARRIER_PAYLOAD = 12,
    GMON_CHUNK_VERSION = 1,
    GMON_CHUNK_DEFLATED = 1,
};

// The header up to the run id.
#define GMON_HPROF_MAGIC "gmon\1\0\0\0hp\10\0"
enum { GMON_HPROF_MAGIC_SIZE = 12 };

#define GMON_CARRIER_DEAD_SEGMENT UINT64_C(0xfffffffffffffffc) // A later save has superseded it.
#define GMON_CARRIER_SEGMENT UINT64_C(0xfffffffffffffffd)
#define GMON_CARRIER_HEAD UINT64_C(0xfffffffffffffffe)
#define GMON_CARRIER_DATA UINT64_C(0xffffffffffffffff)

enum gmon_chunk_kind {
    GMON_CHUNK_MODULES = 1,
    GMON_CHUNK_PROCESS,
    GMON_CHUNK_THREADS,
    GMON_CHUNK_ARCS,
    GMON_CHUNK_NODES,
    GMON_CHUNK_SAMPLES,
    GMON_CHUNK_SYMBOLS,
    GMON_CHUNK_LOCATIONS,
    GMON_CHUNK_OUTCOME,
    GMON_CHUNK_EVENTS,
    GMON_CHUNK_COUNTS,
    GMON_CHUNK_TIMELINE,
    GMON_CHUNK_REGIONS,
    GMON_CHUNK_NOTES,
    GMON_CHUNK_SETTING = 20,
    GMON_CHUNK_BLOCKS,
    GMON_CHUNK_HEAP,
    GMON_CHUNK_LOCKS = 27,
};

enum {
    GMON_MODULE_EXECUTABLE = 1,
    GMON_MODULE_VDSO = 2,
    GMON_MODULE_ID_IS_CRC = 4,
    GMON_MODULE_KERNEL = 8,
    GMON_MODULE_GENERATED = 16
};

enum {
    GMON_PROCESS_FRAME_POINTERS = 1,
    GMON_PROCESS_SHORTENED = 2,
    GMON_PROCESS_FORKED = 4,
    GMON_PROCESS_PAUSED = 8,
    GMON_PROCESS_ATTACHED = 16,
    GMON_PROCESS_KERNEL_DENIED = 32,
    GMON_PROCESS_TIMELINE_CUT = 64,
    GMON_PROCESS_COPY_TOO_SMALL = 128,
    GMON_PROCESS_RESET = 256,
    GMON_PROCESS_UNDER_VALGRIND = 512,
    GMON_PROCESS_CALLS_MISSED = 1024,   // Hooks in another namespace of the loader reached its own libc.
    GMON_PROCESS_NO_SIGNAL_LEFT = 2048, // A thread kept every signal that could have brought samples.
    GMON_PROCESS_SIMULATED = 1 << 16,
    GMON_PROCESS_LOST_END = 1 << 17, // Its ending is from its parent, and the rest from a checkpoint.
};

// More flags of a process, about --heap.
enum {
    GMON_PROCESS_HEAP_LOST = 1 << 12, // Some allocations or frees were not recorded.
    GMON_PROCESS_HEAP_DEEP = 1 << 13, // The middle of very deep stacks was checked only now and then.
};

// The events of --heap.
enum gmon_heap_event {
    GMON_HEAP_ALLOCATIONS,
    GMON_HEAP_BYTES,
    GMON_HEAP_TEMPORARIES,
    GMON_HEAP_PEAK,
    GMON_HEAP_LEAKED,
    GMON_HEAP_EVENT_COUNT
};
#define GMON_HEAP_EVENTS                                                                        \
    {                                                                                           \
        "allocations", "allocated-bytes", "temporary-allocations", "peak-bytes", "leaked-bytes" \
    }

// Refusals that both the runtime and the analyzer can find.
#define GMON_HEAP_REFUSAL_ASAN "AddressSanitizer has replaced malloc; build without -fsanitize=address"
#define GMON_HEAP_REFUSAL_OWN_MALLOC \
    "the program has its own malloc, which it calls directly; move that to a shared library"

// The heap's history divides the process's elapsed time into so many steps. With several threads, the peak
// may be too low by so many bytes for each, plus 1 part in so many.
enum { GMON_HEAP_STEPS = 64, GMON_HEAP_THREAD_ALLOWANCE = 256, GMON_HEAP_PEAK_PARTS = 1000 };

// More flags of a process, about code built by `hprof instrument`.
enum {
    GMON_PROCESS_BLOCKS = 1 << 20,        // It had such code.
    GMON_PROCESS_BLOCKS_ATOMIC = 1 << 21, // Its threads shared counters, so the first has all their counts.
    GMON_PROCESS_BLOCKS_LOST = 1 << 22,   // Some counts were lost.
};

// Such code counts a call in up to three ways. These stand for an arc's function, with module 0.
enum {
    GMON_ARC_AT_SITE = 1,  // The caller counted it. The callee may be any code.
    GMON_ARC_FROM_OUTSIDE, // The callee saw a return address in another module.
    GMON_ARC_ENTRIES,      // All that entered the callee, from anywhere. It has no site.
};

enum { GMON_SYMBOL_GLOBAL = 1 };

enum {
    GMON_EVENT_CLOCK = 1,       // It is the CPU time of the samples table, and has no counts of its own.
    GMON_EVENT_WAITING = 2,     // Nanoseconds for which a thread was blocked.
    GMON_EVENT_QUEUED = 4,      // Nanoseconds for which a thread was ready to run, but had no CPU.
    GMON_EVENT_UNASKED = 8,     // A clock that is listed only for its losses.
    GMON_EVENT_COUNTED = 16,    // Its counts are exact, not sampled.
    GMON_EVENT_SIMULATED = 32,  // They are exact, but of a simulated machine.
    GMON_EVENT_NO_CALLERS = 64, // Its stacks are one frame deep.
};

// A note that is present if the user asked for the cycles clock: why some thread went without it, or empty.
#define GMON_NOTE_CYCLES_SHORTFALL "cycles shortfall"

// Names of a simulated process's notes. Those of its caches are "I1", "D1" and "LL".
#define GMON_NOTE_SIMULATOR "simulator"
#define GMON_NOTE_WARNING "warning"

enum gmon_ending {
    GMON_RUNNING,
    GMON_EXITED,
    GMON_SIGNALLED,
    GMON_EXECUTED,
    GMON_CLEANED_UP,
    GMON_DETACHED,
    GMON_ENDED
};
enum gmon_clock { GMON_CLOCK_NONE, GMON_CLOCK_CYCLES, GMON_CLOCK_TASK, GMON_CLOCK_TIMER };
enum gmon_lock_role { GMON_LOCK_SLEPT_FOR, GMON_LOCK_SPUN_FOR, GMON_LOCK_HELD };
enum { GMON_UNNAMED_CRITICAL = 1 }; // As an address in no module: the lock of libgomp's nameless sections.
enum gmon_node_kind { GMON_NODE_RETURN, GMON_NODE_INSTRUCTION, GMON_NODE_GAP, GMON_NODE_REGION };

struct gmon_address {
    uint32_t module; // From 1. With 0, `offset` is a run-time address, or 0 for nowhere.
    uint64_t offset; // The link-time address.
};
