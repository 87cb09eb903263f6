#include "analyzer/cli/stat_simulated.h"
#include "analyzer/record/series.h"

#include <math.h>
#include <sys/wait.h>

// Each count of misses follows the count that its rate is of.
static const char *const names[] = {
    "instructions",     "L1-dcache-loads",  "L1-dcache-load-misses",
    "LLC-load-misses",  "L1-dcache-stores", "L1-dcache-store-misses",
    "LLC-store-misses", "branches",         "branch-misses",
};

static bool add_run(const char *program, struct gmon_file *file, struct stat_result *result,
                    struct error *err)
{
    struct profile *profile;
    if (!file)
        return error_set(err, "%s was killed before the simulator had saved anything", program);
    if (!profile_load(&(struct profile_request){.paths = &program, .path_count = 1, .files = &file}, &profile,
                      err))
        return false;
    struct tally tally = {.elapsed_ns = NAN, .user_ns = NAN, .system_ns = NAN};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        PROFILE_EACH_EVENT (event, profile)
            if (strcmp(event->name, names[i]) == 0)
                tally.readings[i].value = event->whole.amount;
    ARRAY_PUSH(result->runs, tally);
    result->simulation = profile->simulation;
    result->lacks_processes |= profile->gaps & PROFILE_LOST_PROCESS;
    profile_free(profile);
    return true;
}

static bool run_all(const struct stat_request *request, struct series *series, struct stat_result *result,
                    struct error *err)
{
    char **command = request->target->command;
    for (struct series_run run = {0};
         result->runs.count < request->runs && !run.end.interruption && !WIFSIGNALED(run.end.status);) {
        if (!series_run(series, command, &run, err))
            return false;
        bool is_wanted = !result->runs.count || !(run.end.interruption || WIFSIGNALED(run.end.status));
        bool ok = !is_wanted || add_run(command[0], run.file, result, err);
        gmon_file_free(run.file);
        if (!ok)
            return false;
        result->status = run.end.timed_out ? 0 : run.end.status ?: result->status;
    }
    return true;
}

bool stat_simulate(const struct stat_request *request, struct stat_result *result, struct error *err)
{
    *result = (struct stat_result){.subject = target_describe(request->target)};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct stat_event event = {.source = SOURCE_SIMULATION};
        if (event_parse(names[i], strlen(names[i]), &event.event))
            ARRAY_PUSH(result->events, event);
    }
    struct supervisor supervisor;
    struct series series;
    if (!supervisor_start(&supervisor, request->target->command, err))
        return false;
    bool ok = series_open(&series, &supervisor, (uint64_t)(request->target->seconds * 1000), err);
    if (ok) {
        ok = run_all(request, &series, result, err);
        series_close(&series);
    }
    supervisor_stop(&supervisor);
    return ok;
}
