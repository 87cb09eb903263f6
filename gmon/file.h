// file.h: a profile file as plain data, exactly as it was recorded. Knows nothing of symbols or reports.
// After a successful read every index in it is in range, and every string ends in NUL.
#pragma once
#include "gmon/format.h"

#include <stdbool.h>
#include <stddef.h>

struct gmon_module {
    char *path;
    uint8_t *build_id;
    size_t build_id_size;
    uint32_t flags;
};

struct gmon_thread {
    char *name;
    struct gmon_address start_routine;
    uint32_t tid; // 0 for a pool of finished threads.
    uint64_t thread_count;
    enum gmon_clock clock;
    uint64_t start_ns, elapsed_ns, cpu_ns, own_ns, unsampled_ns;
    uint64_t queued_ns; // Ready to run but without a CPU, since it began; 0 if unknown.
};

struct gmon_arc {
    uint32_t thread;
    struct gmon_address site, hook, function;
    uint64_t count;
};

struct gmon_node {
    uint32_t parent; // Less than this node's own number; 0 is the root.
    enum gmon_node_kind kind;
    struct gmon_address address;
};

struct gmon_sample {
    uint32_t thread, node;
    uint64_t count, user_ns, system_ns;
};

struct gmon_symbol {
    struct gmon_address start;
    uint64_t size;
    char *name;
    uint32_t flags;
};

struct gmon_location {
    struct gmon_address address;
    char *function, *file, *function_file; // Empty where unknown.
    uint32_t line, function_line;
};

struct gmon_event {
    char *name;
    char *refusal; // Why it was not recorded; empty if it was.
    uint32_t flags;
    uint64_t period; // 0 if it varied.
    uint64_t lost_samples, throttles;
    uint64_t enabled_ns, running_ns; // They differ if it took turns on a counter. Counts are not scaled.
};

struct gmon_count {
    uint32_t thread, node, event; // Node 0 if the stack is unknown.
    uint64_t samples, count;
};

// One sample of the timeline. It is also part of a row of the samples or the counts.
struct gmon_moment {
    uint32_t thread, tid;
    int32_t cpu;   // -1 if unknown.
    int32_t event; // -1 for the clock, whose period is in nanoseconds.
    uint32_t node;
    uint64_t time_ns; // After the process's start.
    uint64_t period;
};

// Instructions of one source line that run together, in code built by `hprof instrument`.
struct gmon_counted_block {
    uint32_t thread;
    struct gmon_address start;
    uint64_t executions, instructions, flops;
    uint64_t uncounted; // How often inline assembly began here whose instructions are unknown.
};

// What a stack holds on the heap from this step on. Node 0 has all those that hold little.
struct gmon_heap_level {
    uint32_t step, node;
    uint64_t bytes;
};

// Time that a stack waited for a lock, or for which others waited while it held one.
struct gmon_lock_use {
    uint32_t thread, node;
    struct gmon_address lock;
    enum gmon_lock_role role;
    uint64_t ns;
};

struct gmon_region {
    char *name;
    uint64_t entries, elapsed_ns;
};

// How or where the profile was made, for people to read.
struct gmon_note {
    char *name, *text;
};

// The circumstances of a process, for comparing it with others. Strings are NULL or empty where unknown.
struct gmon_setting {
    uint64_t run;        // Tells the runs of one file apart; 0 in a file with just one.
    char *producer;      // The executable's compiler and flags, as the compiler wrote them.
    char *inlined;       // The executable's own functions that were inlined somewhere, a name on each line.
    char *processor;     // The CPU's model.
    uint64_t timeout_ms; // Not 0 if the run was ended for lasting this long.
};

// One segment. `modules[0]` and `nodes[0]` are blank and are counted, so that numbers index directly.
struct gmon_process {
    uint64_t key, parent_key;
    char *command; // Words, each ended by NUL.
    size_t command_size;
    char *host;
    uint32_t pid;
    int32_t rank;        // -1 outside MPI and Slurm.
    uint32_t rank_count; // Of its job; 0 if unknown.
    uint64_t start_ns, elapsed_ns, cpu_ns, helper_ns;
    uint32_t frequency, flags;
    uint64_t forks;
    enum gmon_ending ending;
    uint32_t ending_code, ending_node;
    uint64_t lost_calls, lost_samples, memory_bytes;
    // The process's CPU clock, which runs on through exec, when the runtime started and when this was saved.
    uint64_t early_ns, end_clock_ns;
    uint64_t resident_bytes; // The most that it had in memory at once; 0 if unknown.
    struct gmon_setting setting;

    struct gmon_module *modules;
    struct gmon_thread *threads;
    struct gmon_arc *arcs;
    struct gmon_node *nodes;
    struct gmon_sample *samples;
    struct gmon_symbol *symbols;
    struct gmon_location *locations;
    size_t module_count, thread_count, arc_count, node_count, sample_count, symbol_count, location_count;
    struct gmon_event *events;
    struct gmon_count *counts;
    struct gmon_moment *moments;
    struct gmon_region *regions; // A node of that kind has module 0, and an index into these as its offset.
    struct gmon_note *notes;
    size_t event_count, count_count, moment_count, region_count, note_count;
    struct gmon_counted_block *counted_blocks;
    size_t counted_block_count;
    struct gmon_heap_level *heap_levels;
    size_t heap_level_count;
    struct gmon_lock_use *lock_uses;
    size_t lock_use_count;
    // How many of the file's classic records stand in this segment and those before it.
    size_t histograms_end, classic_arcs_end;
};

struct gmon_outcome {
    uint32_t pid; // 0 if the file has no outcome.
    enum gmon_ending ending;
    uint32_t ending_code;
    uint64_t elapsed_ns;
    uint64_t process_count;  // When the outcome was written; more may follow.
    uint64_t cpu_ns;         // By the kernel's account, with the descendants that were waited for.
    uint64_t resident_bytes; // The peak of the largest of those.
};

// Whether the runtime last saved the process while it ran, although it went on to exit.
static inline bool gmon_lost_its_end(const struct gmon_process *saved, const struct gmon_outcome *outcome)
{
    return saved->pid == outcome->pid && saved->ending == GMON_RUNNING && outcome->ending == GMON_EXITED &&
           !(saved->flags & (GMON_PROCESS_ATTACHED | GMON_PROCESS_SIMULATED));
}

// Classic records, in file order and unmerged. Carriers are not among the arcs.
struct gmon_histogram {
    uint64_t low, high;
    uint32_t rate, bin_count;
    char unit[16], abbreviation;
    uint16_t *bins;
};

struct gmon_classic_arc {
    uint64_t from, to, count;
};

struct gmon_block {
    uint64_t address, count;
};

enum gmon_layout { GMON_LAYOUT_AUTO, GMON_LAYOUT_GNU, GMON_LAYOUT_BSD44, GMON_LAYOUT_OLD_BSD };

struct gmon_file {
    enum gmon_layout layout;
    uint32_t version;
    struct gmon_histogram *histograms;
    struct gmon_classic_arc *arcs;
    struct gmon_block *blocks;
    size_t histogram_count, arc_count, block_count;
    size_t block_record_count, carrier_count;

    bool from_hprof;
    uint64_t run_id;
    struct gmon_process *processes;
    size_t process_count;
    struct gmon_outcome outcome;
    bool has_newer_parts; // A later release added chunks or fields, which were skipped.

    char *damage; // NULL, or what was cut short or corrupt, with its offset. The rest is whole.
};
