#include "base/run_options.h"
#include "base/event.h"
#include "base/sys.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>

// Returns the text after the digits, or NULL if there are none or too many.
static const char *read_number(const char *text, uint64_t *number)
{
    const char *start = text;
    for (*number = 0; *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *text - '0', number))
            return NULL;
    return text == start ? NULL : text;
}

static bool read_in_range(const char *text, uint64_t low, uint64_t high, uint64_t *out)
{
    uint64_t number;
    const char *rest = read_number(text, &number);
    if (!rest || *rest || number < low || number > high)
        return false;
    *out = number;
    return true;
}

static bool set_output(struct run_settings *settings, const char *value)
{
    settings->output = *value ? value : NULL;
    return *value;
}

static bool set_frequency(struct run_settings *settings, const char *value)
{
    return read_in_range(value, 1, RUN_HIGHEST_FREQUENCY, &settings->frequency);
}

static bool set_clock(struct run_settings *settings, const char *value)
{
    static const char *const names[] = {
        [RUN_CLOCK_CYCLES] = "cycles", [RUN_CLOCK_TASK] = "task-clock", [RUN_CLOCK_TIMER] = "timer"};
    for (enum run_clock clock = RUN_CLOCK_CYCLES; clock <= RUN_CLOCK_TIMER; clock++)
        if (strcmp(value, names[clock]) == 0) {
            settings->clock = clock;
            return true;
        }
    return false;
}

// Real-time signals are left out: they queue, and a full queue kills the program with SIGIO.
static bool set_signal(struct run_settings *settings, const char *value)
{
    static const struct {
        const char *name;
        uint64_t number;
    } signals[] = {{"URG", SIGURG},   {"WINCH", SIGWINCH},   {"USR1", SIGUSR1}, {"USR2", SIGUSR2},
                   {"PROF", SIGPROF}, {"VTALRM", SIGVTALRM}, {"PWR", SIGPWR},   {"STKFLT", SIGSTKFLT}};
    const char *name = strncmp(value, "SIG", 3) == 0 ? value + 3 : value;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        uint64_t number = signals[i].number;
        if (strcmp(name, signals[i].name) == 0 || read_in_range(value, number, number, &number)) {
            settings->signal = (int)number;
            return true;
        }
    }
    return false;
}

// Returns the text after the number, or NULL.
static const char *read_seconds(const char *text, uint64_t *ms)
{
    uint64_t seconds;
    const char *rest = read_number(text, &seconds);
    if (!rest || seconds > 1000000)
        return NULL;
    *ms = seconds * 1000;
    if (*rest == '.') {
        rest++;
        for (uint64_t unit = 100; unit && *rest >= '0' && *rest <= '9'; unit /= 10)
            *ms += unit * (uint64_t)(*rest++ - '0');
    }
    return rest;
}

static bool set_checkpoint(struct run_settings *settings, const char *value)
{
    uint64_t ms;
    const char *rest = read_seconds(value, &ms);
    if (!rest || *rest)
        return false;
    settings->checkpoint_ms = ms;
    return true;
}

static bool set_events(struct run_settings *settings, const char *value)
{
    struct event events[RUN_EVENT_LIMIT];
    size_t count = 0;
    if (event_parse_list(value, events, RUN_EVENT_LIMIT, &count))
        return false;
    settings->events = value;
    return true;
}

static bool set_period(struct run_settings *settings, const char *value)
{
    return read_in_range(value, 1, INT64_MAX, &settings->period);
}

static bool read_flag(const char *text, bool *out)
{
    uint64_t number;
    if (!read_in_range(text, 0, 1, &number))
        return false;
    *out = number;
    return true;
}

static bool set_wall(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->wall);
}

static bool set_heap(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->heap);
}

static bool set_timeline(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->timeline);
}

static bool set_paused(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->paused);
}

static bool set_no_counts(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->no_counts);
}

static bool set_no_rewrite(struct run_settings *settings, const char *value)
{
    return read_flag(value, &settings->no_rewrite);
}

// As for perf, a bare number is milliseconds, and -1 waits for the program to start profiling.
static bool set_delay(struct run_settings *settings, const char *value)
{
    if (strcmp(value, "-1") == 0)
        return settings->paused = true;
    uint64_t ms;
    const char *unit = read_seconds(value, &ms);
    if (!unit || strcmp(unit, "s") != 0) {
        unit = read_number(value, &ms);
        if (!unit || ms > 1000000000 || (*unit && strcmp(unit, "ms") != 0))
            return false;
    }
    settings->delay_ms = ms;
    return true;
}

static bool set_stack_memory(struct run_settings *settings, const char *value)
{
    return read_in_range(value, 1, 1024, &settings->stack_memory_mib);
}

static bool set_rewrite_after(struct run_settings *settings, const char *value)
{
    return read_in_range(value, 1, INT64_MAX, &settings->rewrite_after);
}

const struct run_option run_options[RUN_OPTION_COUNT] = {
    {'o', "output", "HPROF_OUTPUT", "FILE", "write the profile to FILE instead of gmon.out", "a file name",
     set_output},
    {'F', "frequency", "HPROF_FREQUENCY", "HZ", "take this many samples per CPU second",
     "a number from 1 to 50000", set_frequency},
    {'e', "events", "HPROF_EVENTS", "NAME,...", "also sample these events, such as cycles,page-faults",
     "up to 7 of the names that hprof list shows", set_events},
    {'c', "period", "HPROF_PERIOD", "N", "take a sample every N events; a clock counts nanoseconds",
     "a number from 1 up", set_period},
    {0, "wall", "HPROF_WALL", NULL, "also record where each thread waits", "1 or 0", set_wall},
    {0, "heap", "HPROF_HEAP", NULL, "also record allocations, the heap's peak and leaks", "1 or 0", set_heap},
    {0, "timeline", "HPROF_TIMELINE", NULL, "keep each sample's time and CPU, for hprof script", "1 or 0",
     set_timeline},
    {0, "paused", "HPROF_PAUSED", NULL, "record nothing until told to start", "1 or 0", set_paused},
    {'D', "delay", "HPROF_DELAY", "MS", "record nothing for the first MS milliseconds",
     "milliseconds, such as 500, or seconds, such as 1.5s", set_delay},
    {0, "no-counts", "HPROF_NO_COUNTS", NULL, "only sample, and switch the program's hooks off", "1 or 0",
     set_no_counts},
    {0, "no-rewrite", "HPROF_NO_REWRITE", NULL, "never change the program's code in memory", "1 or 0",
     set_no_rewrite},
    {0, "rewrite-after", "HPROF_REWRITE_AFTER", "CALLS", "rewrite a hook's call once it has run this often",
     "a number from 1 up", set_rewrite_after},
    {0, "clock", "HPROF_CLOCK", "NAME", "sample with cycles, task-clock or timer",
     "cycles, task-clock or timer", set_clock},
    {0, "signal", "HPROF_SIGNAL", "NAME", "deliver samples with this signal instead of SIGURG",
     "URG, WINCH, USR1, USR2, PROF, VTALRM, PWR or STKFLT", set_signal},
    {0, "checkpoint", "HPROF_CHECKPOINT", "SECONDS", "also save this often while running; 0 for never",
     "seconds, such as 1 or 0.25", set_checkpoint},
    {0, "stack-memory", "HPROF_STACK_MEMORY", "MIB", "shorten new stacks once they take this much memory",
     "a number from 1 to 1024", set_stack_memory},
};

// A rewrite costs about as much as 2,048 calls of a hook.
const struct run_settings run_defaults = {.signal = SIGURG, .stack_memory_mib = 64, .rewrite_after = 2048};

const char *run_getenv(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}

// A period that is too short for a clock was meant for the other events.
uint64_t run_clock_frequency(const struct run_settings *settings)
{
    if (settings->frequency || settings->period < NS_PER_SECOND / RUN_HIGHEST_FREQUENCY)
        return settings->frequency;
    return settings->period < NS_PER_SECOND ? NS_PER_SECOND / settings->period : 1;
}

uint64_t run_delay_end_ns(const struct run_settings *settings, char *const *environment)
{
    uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    const char *earlier = run_getenv(environment, RUN_START_VARIABLE);
    if (earlier)
        read_in_range(earlier, 0, start_ns, &start_ns);
    return start_ns + settings->delay_ms * NS_PER_MS;
}

bool run_identity_parse(const char *text, struct run_identity *out)
{
    text = read_number(text, &out->id);
    if (!text || *text != ':')
        return false;
    text = read_number(text + 1, &out->executable);
    if (!text || text[0] != ':' || !text[1])
        return false;
    out->path = text + 1;
    return true;
}

void run_identity_format(const struct run_identity *identity, struct buffer *out)
{
    buffer_append_number(out, identity->id);
    buffer_append_text(out, ":");
    buffer_append_number(out, identity->executable);
    buffer_append_text(out, ":");
    buffer_append_text(out, identity->path);
}

uint64_t run_random_id(void)
{
    uint64_t id = 0;
    SYS(getrandom, &id, sizeof id, GRND_NONBLOCK);
    return (id ^ sys_clock_ns(CLOCK_REALTIME) << 1 ^ (uint64_t)SYS(getpid) << 40) | 1;
}

// Slurm gives every job a rank. One that was not started by srun, and asked for no tasks, has no count of
// them.
static bool is_serial_slurm_job(char *const *environment)
{
    const char *tasks =
        run_getenv(environment, "SLURM_STEP_NUM_TASKS") ?: run_getenv(environment, "SLURM_NTASKS");
    return tasks ? strcmp(tasks, "1") == 0
                 : run_getenv(environment, "SLURM_JOB_ID") && !run_getenv(environment, "SLURM_STEP_ID");
}

static int32_t read_rank(char *const *environment, const char *name)
{
    const char *value = run_getenv(environment, name);
    uint64_t rank;
    return value && read_in_range(value, 0, INT32_MAX - 1, &rank) ? (int32_t)rank : -1;
}

int32_t run_rank(char *const *environment)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PALS_RANKID", "ALPS_APP_PE", "PMIX_RANK",
                                        "PMI_RANK"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (read_rank(environment, names[i]) >= 0)
            return read_rank(environment, names[i]);
    int32_t rank = read_rank(environment, "SLURM_PROCID");
    return rank == 0 && is_serial_slurm_job(environment) ? -1 : rank;
}

uint32_t run_rank_count(char *const *environment)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (read_rank(environment, names[i]) > 0)
            return (uint32_t)read_rank(environment, names[i]);
    return 0;
}

void run_output_path(const char *output, char *const *environment, struct buffer *out)
{
    const char *prefix = output ? NULL : run_getenv(environment, "GMON_OUT_PREFIX");
    const char *name = output ? output : prefix ? prefix : "gmon.out";
    char folder[PATH_MAX] = "";
    if (*name != '/' && SYS(getcwd, folder, sizeof folder) > 0 && *folder == '/') {
        buffer_append_text(out, folder);
        buffer_append_text(out, folder[1] ? "/" : "");
    }
    buffer_append_text(out, name);
    int32_t rank = run_rank(environment);
    if (prefix || rank >= 0) {
        buffer_append_text(out, ".");
        buffer_append_number(out, prefix ? (uint64_t)SYS(getpid) : (uint64_t)rank);
    }
}
