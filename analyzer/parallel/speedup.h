// speedup.h: how much faster a program runs on more threads, and where the rest of their time goes. The first
// count of threads, mostly 1, is the base. Everything borrows the profiles.
#pragma once
#include "analyzer/parallel/cause.h"
#include "analyzer/profile/profile.h"
#include "analyzer/util/statistics.h"

// The runs with one count of threads.
struct speedup_runs {
    unsigned threads;
    double size;                   // The value of {n}, or 0.
    const struct profile *profile; // Loaded with `timeline` and `own_spinning`.
    const double *elapsed_ns;      // Of each run, by a stopwatch outside it; NULL to take the profile's.
};

struct loss {
    enum loss_cause cause;
    double ns;            // Negative where the base took longer.
    const char *function; // In brackets if it is no code.
    const char *file;     // NULL if unknown.
    uint32_t line;
    size_t others;     // How many smaller places are summed into it.
    double call_ratio; // Of more or slower work: the calls, over those that the base leads one to expect.
    bool is_uncounted; // It is added CPU time, which counts would tell to be more or slower work.
    bool is_blocked;   // It is added time in calls such as read.
};

typedef ARRAY(struct loss) loss_list;

struct speedup_point {
    struct speedup_runs runs;
    struct interval elapsed_ns, speedup, efficiency; // A single run leaves `low` and `high` NAN.
    double lost_ns;   // threads × elapsed time, less what the base needed for the same work.
    loss_list losses; // Largest first. They add up to `lost_ns`.
    double lost_by_cause[LOSS_CAUSES];
};

// What the machine lets the program use at once. 0 where there is no such limit, or it is unknown.
struct cpu_limits {
    unsigned allowed; // By the affinity mask.
    unsigned cores;   // Those CPUs, with hyperthreads counted once.
    double quota;     // By the cgroup.
};

struct speedup {
    ARRAY(struct speedup_point) points; // By rising threads.
    bool is_weak;                       // The work grows with the threads.
    struct cpu_limits limits;
    struct interval serial_fraction; // From 0 to 1: by Amdahl's law, or for weak scaling Gustafson's.
    unsigned fitted_threads;         // The greatest count that went into it.
    char *const *warnings;           // Of the recording. The caller sets and owns them.
    size_t warning_count;
};

struct cpu_limits cpu_limits_here(void);
// The same, with the files of /proc and /sys looked for under `root`.
struct cpu_limits cpu_limits_under(const char *root);

// There are at least two counts, rising.
struct speedup *speedup_create(const struct speedup_runs *runs, size_t count, struct cpu_limits limits);
void speedup_free(struct speedup *speedup);
// What the law predicts. `threads` may be infinite.
struct interval speedup_predict(const struct speedup *speedup, double threads);

static inline const struct speedup_point *speedup_last(const struct speedup *speedup)
{
    return &speedup->points.items[speedup->points.count - 1];
}

// How many threads can have a CPU at once; 0 if that is unknown.
static inline double cpu_limits_usable(struct cpu_limits limits)
{
    return limits.quota > 0 && limits.quota < limits.allowed ? limits.quota : limits.allowed;
}
