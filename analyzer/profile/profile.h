// profile.h: the one model of a program's run, in source terms: functions, a tree of stacks with a
// column of costs for each metric, and counted calls. Files are merged into it as they are read. Totals and
// order belong to a view. Every string in it is printable UTF-8 that lives as long as the profile.
#pragma once
#include "analyzer/grind/machine.h"
#include "analyzer/profile/metric.h"
#include "analyzer/util/memory.h"
#include "base/error.h"
#include "gmon/read.h"

#define PROFILE_NONE UINT32_MAX

enum profile_module_state {
    PROFILE_MODULE_FOUND,
    PROFILE_MODULE_MISSING, // In these two states, only the names recorded in the profile file are used.
    PROFILE_MODULE_REBUILT,
};

struct profile_module {
    const char *path;
    const char *compiler; // Such as "gcc 12.2 -O2", or NULL.
    const char *build_id; // In hexadecimal, as recorded; or NULL.
    const char *found_at; // Where its file was opened, which after a move is not `path`; or NULL.
    const char *flags;    // All that the compiler recorded, or NULL.
    enum profile_module_state state;
    bool is_executable, is_system;
    bool has_unreadable_lines; // It has debug information that cannot all be read; a warning says why.
    bool shuts_out_runtime;    // It is static, and was linked without it.
    bool has_hooks;            // It is known to have code that was compiled to count its calls.
    bool has_lines; // Of the program, or with `list_unseen`: source lines and inlined functions are known.
};

enum profile_function_kind {
    PROFILE_NAMED,
    PROFILE_UNNAMED,   // "module+0x1234": code that no symbol covers.
    PROFILE_UNKNOWN,   // "[unknown]": code outside every module, and frames that could not be found.
    PROFILE_UNSAMPLED, // "[unsampled]" and the like: CPU time for which there is no stack.
    PROFILE_QUEUED,    // "[waiting for a CPU]": has waiting time only.
    PROFILE_REGION,    // "[region NAME]": a root above the stacks taken inside it. Its calls are its entries.
    PROFILE_SPINNING,  // "[spinning in libgomp]": a leaf with the CPU time that its caller spent waiting.
};

// The least, the sum and the greatest of a cost, over ranks.
struct profile_spread {
    double min, sum, max;
    int32_t max_rank; // The rank that had the greatest.
    uint32_t ranks;   // Those in which the function has a cost.
};

struct profile_spreads {
    struct profile_spread self, total;
};

#define PROFILE_FOLDED_SEPARATOR " or "

// One source function, with its clones, cold parts, OpenMP bodies and inlined copies.
struct profile_function {
    enum profile_function_kind kind;
    const char *name;        // No parameters and no clone suffix; not unique.
    const char *label;       // The name, with what tells it from its namesakes, unless its place does.
    const char *symbol;      // As the linker knows it, or NULL.
    const char *signature;   // NULL, or the name with its template arguments, where `symbol` lacks them.
    const char *unit;        // NULL, or the source file that the symbol table gives for a static function.
    const char *folded_with; // NULL, or the other functions whose code is this one's, in a list with "or".
    const char *file;        // NULL if unknown. Equal paths are equal pointers throughout the profile.
    uint32_t line;
    uint32_t module;     // PROFILE_NONE for the kinds that are no code.
    uint64_t address;    // Link-time start of its first copy that is not inlined, or 0.
    uint64_t calls;      // Recursive calls included.
    bool counted;        // Whether `calls` means anything.
    bool calls_exact;    // False where inlined copies ran uncounted.
    bool was_inlined;    // Somewhere, whether or not that copy ran.
    bool counted_inline; // Its inlined copies are counted too, by -finstrument-functions.
    bool has_hook;       // Every copy that is not inlined counts its calls. Only with `list_unseen`.
    bool is_cut_short;   // Its total may lack what ran after a tail call that left no trace of it.
    bool is_library;     // From a system library or a system header.
};

// An event that was asked for, and that some process could not record.
struct profile_refusal {
    const char *name, *reason;
};

struct profile_region {
    const char *name;
    uint32_t function;
    double elapsed_ns; // Timed, not sampled; summed over threads.
};

// The part of a node's cost that one thread had on one CPU.
struct profile_slice {
    uint32_t node;
    uint32_t thread; // PROFILE_NONE for unsampled time.
    int32_t cpu;     // -1 unless the request has `by_cpu` and the file a timeline.
};

// A frame of a stack of machine addresses. Number 0 ends a stack.
struct profile_address {
    uint32_t parent, module;  // The module may be PROFILE_NONE.
    const char *symbol;       // The function's name; NULL if unknown.
    uint64_t address, offset; // At link time; from the start of the symbol.
};

// One sample of the timeline.
struct profile_moment {
    uint64_t time_ns; // Since 1970.
    uint64_t period;
    double amount; // Its part of its node's cost: the period, scaled as that cost was.
    const char *event;
    uint32_t metric; // The unit of `period` is this metric's.
    uint32_t thread, tid;
    int32_t cpu;            // -1 if unknown.
    uint32_t node, address; // Its innermost frame in both trees.
};

// Time that a stack waited for a lock, or for which others waited while it held the lock. It is sampled apart
// from the stack's costs, so it gives only proportions.
struct profile_lock_use {
    uint32_t lock, node;
    bool is_holder;
    double ns;
};

struct profile_note {
    const char *name, *text;
};

// What a thread is doing at a stack, whether it runs there or is blocked.
enum profile_activity {
    ACTIVITY_WORKING,          // Or waiting for the world outside, as in read or sleep.
    ACTIVITY_LOCKING,          // Taking or releasing a mutex, a read-write lock or a critical section.
    ACTIVITY_SPIN_LOCKING,     // Taking a lock that never sleeps.
    ACTIVITY_SYNCHRONISING,    // At a barrier, a join or a condition variable, or idle in a pool of threads.
    ACTIVITY_STARTING_MPI,     // Or ending it.
    ACTIVITY_MESSAGING,        // In a call of MPI that waits for no other rank,
    ACTIVITY_AWAITING_MESSAGE, // and in one that does.
};

static inline bool activity_is_mpi(enum profile_activity activity)
{
    return activity >= ACTIVITY_STARTING_MPI;
}

// A frame in the tree of stacks. nodes[0] is the root and has no function; a parent precedes its children.
struct profile_node {
    uint32_t parent, function;
    const char *file; // Where the function stood: the call of the next frame, or the sampled line.
    uint32_t line;
    enum profile_activity activity : 8;
    bool is_in_team;  // Under OpenMP or TBB.
    uint64_t address; // Within the instruction, at link time; 0 unless the request has `by_address`.
};

// The counted calls from one source line to one function.
struct profile_arc {
    uint32_t caller, callee; // The caller is PROFILE_NONE if it is not known.
    const char *file;
    uint32_t line;
    uint64_t calls;
    uint64_t address; // As a node's.
};

// Instructions that run together and belong to one line. A block reaches to the start of the next.
struct profile_block {
    uint64_t address; // At link time.
    uint32_t module;
    uint64_t executions;
};

// How often the most executed instruction of a line ran, summed over the copies of its function.
struct profile_line {
    uint32_t function, line;
    const char *file;
    uint64_t executions;
};

// A loop in the machine code. One loop of the source may become several, or none.
struct profile_loop {
    uint32_t function, line;
    const char *file;
    uint64_t address; // Of its header, at link time.
    uint32_t parent;  // The loop around it in the same machine function, or PROFILE_NONE.
    bool has_inner;

    // Of its own instructions, without those of inner loops:
    unsigned vector_bits;  // The width of its arithmetic; 0 if that is scalar.
    unsigned partial_bits; // The width of the lesser part of a scalar loop's arithmetic, or 0.
    unsigned costs;        // A bit for each kind of slow instruction; see profile_loop_cost_name.
    const char *callee;    // The first function that it calls, or NULL.
    bool has_more_callees, calls_pointer;

    bool is_counted; // Whether the rest is known.
    uint64_t entries, trips;
    double flops; // Of its own instructions.
};

// Code whose innermost loop is this one.
struct profile_loop_part {
    uint32_t module, loop;
    uint64_t start, end;
};

struct profile_thread {
    uint32_t process, tid; // tid is 0 for a pool of `count` finished threads.
    uint32_t row;          // In its process's part of the file.
    uint64_t count;
    const char *name, *start_routine; // The routine may be NULL.
    double instructions;              // Simulated ones, or 0.
    double cpu_ns, elapsed_ns;
    double queued_ns; // Ready to run but without a CPU; 0 if that is unknown.
};

// One execution of the program, with all its processes and ranks.
struct profile_run {
    double cpu_ns, elapsed_ns;
    double sampled_ns, unsampled_ns; // As recorded. The rest of `cpu_ns` is the profiler's.
    uint32_t batch;
    uint32_t metrics; // The set of those that it recorded.
};

struct profile_process {
    uint32_t run;
    uint32_t pid;
    int32_t rank;        // -1 outside MPI and Slurm.
    uint32_t rank_count; // Of its job; 0 if unknown.
    uint32_t program;    // Its executable's module, or PROFILE_NONE.
    const char *command, *host;
    const char *arguments; // The command without its first word.
    uint64_t start_ns;     // Since 1970.
    uint64_t thread_count;
    double cpu_ns, elapsed_ns;
    uint64_t memory_bytes;   // The runtime's.
    uint64_t resident_bytes; // The most that was in memory at once; 0 if unknown.
    bool follows_exec;       // An earlier entry is the same process, running another program.
    bool is_simulated;       // It has no times.
    enum gmon_ending ending;
    uint32_t ending_code, ending_node; // The node is the stack that a signal struck, or 0.
};

// From this step on, a stack holds so many bytes more.
struct profile_heap_change {
    uint32_t step, node; // Node 0 stands for all the stacks that hold little.
    double bytes;
};

// Of the process whose heap had the highest peak.
struct profile_heap {
    uint32_t process;
    ARRAY(struct profile_heap_change) changes;
};

// The machine of the simulated metrics.
struct profile_simulation {
    const char *simulator; // "Callgrind" or "Cachegrind"; NULL if nothing was simulated.
    struct cache caches[CACHE_LEVELS];
    bool has_hooks; // The code was built with -pg or -finstrument-functions.
};

// The two simulators differ on an instruction that both loads and stores.
static inline bool profile_simulations_agree(const struct profile_simulation *a,
                                             const struct profile_simulation *b)
{
    return strcmp(a->simulator, b->simulator) == 0 &&
           cache_equals(a->caches[CACHE_D1], b->caches[CACHE_D1]) &&
           cache_equals(a->caches[CACHE_LL], b->caches[CACHE_LL]);
}

// Ways in which a profile may be less than the whole of what ran.
enum profile_gap {
    PROFILE_DAMAGED = 1,
    PROFILE_OTHER_BUILD = 2, // A classic file does not fit the program.
    PROFILE_LOST_RECORDS = 4,
    PROFILE_LOST_PROCESS = 8,
    PROFILE_PAUSED = 16,
    PROFILE_RACY_COUNTS = 32,     // A classic file of a program with threads.
    PROFILE_SKIPS_CALLERS = 64,   // Stacks were shortened, or follow frame pointers.
    PROFILE_MIXED_PROGRAMS = 128, // Runs of different programs or builds, added up as one.
    PROFILE_LOST_END = 256,       // The main process exited, but saved only a checkpoint.
    PROFILE_OWN_NEW = 512,        // The program's operator new has memory that the heap's figures lack.
};

struct profile {
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_node) nodes;
    struct costs costs; // Of the stacks that end at each node.
    struct {
        struct metric items[METRIC_LIMIT];
        uint32_t count;
    } metrics;
    ARRAY(struct profile_arc) arcs;
    ARRAY(struct profile_process) processes;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_run) runs; // At least one.
    ARRAY(const char *) inlined; // Names of the program's inlined functions, run or not; see `list_inlined`.
    ARRAY(const char *) source_folders; // The request's.
    ARRAY(const char *) warnings;       // Each gives a cause and, where there is one, a remedy.

    uint32_t program;      // The module that the report is about, or PROFILE_NONE.
    uint32_t main_process; // The one whose ending is the run's, or PROFILE_NONE.
    bool estimated;        // From classic files, which record no callers, processes or threads.
    enum gmon_clock clock; // The one with most time.
    size_t file_count, rank_count;
    uint64_t samples;
    double cpu_ns, overhead_ns; // The nodes' times sum to the difference.
    double elapsed_ns;
    const char *processor; // The CPU's model, or NULL.
    // What would give counts of calls if there are none, such as "compile with -pg"; NULL if nothing would.
    const char *counting_advice;
    uint32_t gaps;        // Of enum profile_gap.
    double incomplete_ns; // In stacks whose outer callers were not found.
    double timeout_ns;    // Not 0 if a run was ended for lasting this long.

    const struct metric *waiting, *cycles, *instructions; // Each NULL unless it was recorded.
    ARRAY(struct profile_spreads) spreads[METRIC_LIMIT];  // By function; see profile_spreads_of.
    struct profile_simulation simulation;
    struct profile_heap heap;
    ARRAY(struct profile_refusal) refusals;
    ARRAY(struct profile_region) regions;
    ARRAY(const char *) locks; // Their names; NULL for one that is no global.
    ARRAY(struct profile_lock_use) lock_uses;
    ARRAY(struct profile_note) notes;
    uint32_t frequency;               // The rate that was asked for, or 0.
    uint64_t lost_samples, throttles; // Of the clock and all events.
    bool has_timeline;
    ARRAY(struct profile_slice) slices; // With `by_thread` or `by_cpu`, or if there is waiting time.
    struct costs slice_costs;
    ARRAY(struct profile_moment) moments; // With `timeline`; in order of time.
    ARRAY(struct profile_address) addresses;

    // From code built by `hprof instrument`.
    bool is_instrumented;
    double instrumented_ns;              // The CPU time that was sampled in such code.
    ARRAY(struct profile_block) blocks;  // By module and address; only those of functions that ran.
    ARRAY(struct profile_line) lines;    // See profile_line_at.
    ARRAY(struct profile_arc) inlinings; // Estimates of the calls that were inlined, to share out totals by.

    ARRAY(struct profile_loop) loops; // With `with_loops`: those of the functions that have costs.
    ARRAY(struct profile_loop_part) loop_parts;
    bool has_loop_code; // Some of those functions' code was at hand, and for x86-64.

    struct profile_storage *storage;
};

struct profile_request {
    const char *program;      // NULL for the executable that the first file names.
    const char *const *paths; // At least one. "-" is standard input.
    size_t path_count;
    struct gmon_file *const *files; // NULL, or the contents of those paths that have been read already.
    enum gmon_layout layout;        // Of classic files.
    bool no_inlines;                // Charge inlined code to the function that contains it.
    bool recorded_names; // Name the user's code from the profile alone, even if its build is at hand.
    const struct profile *earlier; // NULL, or an earlier load of the same files, which knows their build.
    bool takes_no_program;         // The command has no place for one, so a classic file is of no use.
    bool list_inlined;             // Fill the profile's `inlined`.
    bool list_unseen; // Add the user's functions that left no trace; with `list_inlined`, inlined ones too.
    // An id or a name, or NULL for all. Applied while reading, so that samples need not be kept by thread.
    const char *thread, *process;
    const char *const *source_folders; // NULL, or where to look for sources first; ends with NULL.
    bool by_address;                   // Keep the instructions of a line apart, in nodes and arcs.
    bool with_loops;                   // Fill the profile's `loops`. It needs `by_address`.
    bool by_thread, by_cpu;            // Fill the profile's `slices`.
    bool timeline;                     // Fill its `moments` and `addresses`.
    bool own_spinning;                 // Tell the program's own spin loops from its work, too.
};

// On success the caller owns *out. On failure `err` gives the file, the cause and the remedy.
MUST_CHECK bool profile_load(const struct profile_request *request, struct profile **out, struct error *err);
void profile_free(struct profile *profile); // Accepts NULL.
// What to open for one of the profile's paths, which may have been changed to make it printable.
const char *profile_real_path(const struct profile *profile, const char *path);

// The profile's own copy of a printable text, by which its paths are compared; or NULL.
const char *profile_text(const struct profile *profile, const char *text);

// CPU time if that was recorded, or else the first metric that was.
const struct metric *profile_default_metric(const struct profile *profile);
// The metric that --event=NAME stands for; with NULL, the default. The error says how to record a missing
// one.
MUST_CHECK bool profile_choose_metric(const struct profile *profile, const char *path, const char *name,
                                      const struct metric **out, struct error *err);
// NULL unless the heap was recorded.
const struct metric *profile_heap_metric(const struct profile *profile, enum gmon_heap_event which);
// Sets each metric's `whole` and `unsampled` from the costs.
void profile_sum_metrics(struct profile *profile);
struct profile_spreads profile_spreads_of(const struct profile *profile, uint32_t metric, uint32_t function);

// Both are NULL where nothing was counted. The second is the last block that starts at or before the address.
const struct profile_line *profile_line_at(const struct profile *profile, uint32_t function, const char *file,
                                           uint32_t line);
const struct profile_block *profile_block_at(const struct profile *profile, uint32_t module,
                                             uint64_t address);
// The innermost loop that holds the address, or PROFILE_NONE.
uint32_t profile_loop_at(const struct profile *profile, uint32_t module, uint64_t address);
const char *profile_loop_cost_name(unsigned bit); // Such as "division".

#define PROFILE_EACH_EVENT(event, profile)                                           \
    for (const struct metric *event = (profile)->metrics.items + METRIC_FIRST_EVENT; \
         event < (profile)->metrics.items + (profile)->metrics.count; event++)

// What people are shown, in every format. `name` is for matching, and for the fields that promise it.
static inline const char *profile_label(const struct profile_function *function)
{
    return function->label ? function->label : function->name;
}

static inline const struct metric *profile_cpu(const struct profile *profile)
{
    return &profile->metrics.items[METRIC_CPU];
}

static inline bool profile_has_event(const struct profile *profile, const char *name)
{
    PROFILE_EACH_EVENT (event, profile)
        if (strcmp(event->name, name) == 0)
            return true;
    return false;
}

static inline bool profile_has_counts(const struct profile *profile)
{
    ARRAY_EACH (function, profile->functions)
        if (function->counted)
            return true;
    return false;
}

// NULL if no clock ran.
static inline const char *profile_clock_name(const struct profile *profile)
{
    static const char *const names[] = {NULL, "cycles", "task-clock", "timer"};
    return profile->estimated ? "gmon" : names[profile->clock];
}

// The program's module, or a zeroed one if no program is known.
static inline const struct profile_module *profile_program(const struct profile *profile)
{
    static const struct profile_module none;
    return profile->program == PROFILE_NONE ? &none : &profile->modules.items[profile->program];
}

// What to tell a user who lacks the lines of a module, which may be PROFILE_NONE.
static inline const char *profile_remedy_for_lines(const struct profile *profile, uint32_t module)
{
    return module != PROFILE_NONE && profile->modules.items[module].has_unreadable_lines
               ? "make its debug information readable"
               : "compile with -g";
}

// The first process that ran the program, or NULL.
static inline const struct profile_process *profile_program_process(const struct profile *profile)
{
    ARRAY_EACH (process, profile->processes)
        if (process->program == profile->program)
            return process;
    return NULL;
}

// A count of the whole profile, per run.
static inline double profile_per_run(const struct profile *profile, double sum)
{
    return sum / (double)MAX(profile->runs.count, 1);
}

// Counts stop at the largest number instead of wrapping to a small one.
static inline uint64_t profile_count_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

// Whether it is the simulated double of a real process, and so not to be counted.
static inline bool profile_is_double(const struct profile *profile, const struct profile_process *process)
{
    return process->is_simulated && profile_cpu(profile)->runs;
}

// The peak resident size of the largest process of any run; 0 if unknown.
static inline uint64_t profile_resident_bytes(const struct profile *profile)
{
    uint64_t most = 0;
    ARRAY_EACH (process, profile->processes)
        most = MAX(most, process->resident_bytes);
    return most;
}

// Of all runs. A process that calls exec has an entry for each program, but still only one main thread.
static inline uint64_t profile_thread_count(const struct profile *profile)
{
    uint64_t threads = 0;
    ARRAY_EACH (process, profile->processes)
        if (!profile_is_double(profile, process))
            threads = profile_count_sum(threads, process->thread_count -
                                                     (process->follows_exec && process->thread_count));
    return threads;
}
