// run_options.h: the one table of run options. Each is a flag of `hprof run` and a variable for plain runs.
// Signal-safe: calls nothing but string functions.
#pragma once
#include "base/buffer.h"

enum run_clock { RUN_CLOCK_BEST, RUN_CLOCK_CYCLES, RUN_CLOCK_TASK, RUN_CLOCK_TIMER };

enum { RUN_EVENT_LIMIT = 7, RUN_HIGHEST_FREQUENCY = 50000 };

struct run_settings {
    const char *output; // Borrowed from the value given; NULL if none was.
    uint64_t frequency; // 0: fast at the start, and slower as the run goes on.
    enum run_clock clock;
    int signal;
    uint64_t checkpoint_ms; // 0: save only at the end.
    uint64_t stack_memory_mib;
    const char *events; // Borrowed; a valid list of at most RUN_EVENT_LIMIT, or NULL.
    uint64_t period;    // Events between samples; 0 to follow the frequency.
    bool wall, heap, timeline, paused, no_counts, no_rewrite;
    uint64_t delay_ms;
    uint64_t rewrite_after; // Calls from one site.
};

struct run_option {
    char letter; // 0 if it has none.
    // `argument` is NULL for a flag. If it ends in "...", repeating the option adds to a list.
    const char *name, *variable, *argument, *help;
    const char *expected; // What a valid value is, for error messages.
    bool (*apply)(struct run_settings *settings, const char *value);
};

enum { RUN_OPTION_COUNT = 16 };
extern const struct run_option run_options[RUN_OPTION_COUNT];
extern const struct run_settings run_defaults;

// Passed from process to process so that a run stays one run: "ID:EXECUTABLE:PATH". ID is the run's, in
// decimal. EXECUTABLE is a number that tells the first executable from others; 0 until one claims it.
// PATH is the absolute path of the profile.
#define RUN_VARIABLE "HPROF_RUN"

// When `hprof run` began, in nanoseconds of the monotonic clock. Set with a delay, which counts from then.
#define RUN_START_VARIABLE "HPROF_RUN_START"

// Set by a parent that will save checkpoints from outside, to the layout of the store that it can read.
#define RUN_OBSERVER_VARIABLE "HPROF_OBSERVER"

// Set by hprof run --simulate.
#define RUN_SIMULATED_VARIABLE "HPROF_SIMULATED"

struct run_identity {
    uint64_t id, executable;
    const char *path; // Borrowed.
};

const char *run_getenv(char *const *environment, const char *name); // NULL if unset or empty.
// The rate of the clock, from the frequency or the period; 0 for the default.
uint64_t run_clock_frequency(const struct run_settings *settings);
// When a delay ends, by the monotonic clock, for a process that starts now.
uint64_t run_delay_end_ns(const struct run_settings *settings, char *const *environment);
bool run_identity_parse(const char *text, struct run_identity *out);
void run_identity_format(const struct run_identity *identity, struct buffer *out);
uint64_t run_random_id(void); // Never 0.
// The MPI or Slurm rank, or -1.
int32_t run_rank(char *const *environment);
uint32_t run_rank_count(char *const *environment); // Of the job; 0 if its launcher does not say.
// Appends the absolute path where a new run saves: `output`, GMON_OUT_PREFIX.PID or gmon.out, with ".RANK"
// added for a rank.
void run_output_path(const char *output, char *const *environment, struct buffer *out);
