#include "analyzer/grade/submission.h"
#include "analyzer/util/crash.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/util/text.h"

#include <inttypes.h>
#include <signal.h>

static char *bad_ending(const struct profile_process *process, bool is_main, int exit_status)
{
    const char *who = is_main ? "the program" : "a child process";
    uint32_t code = process->ending_code;
    switch (process->ending) {
    case GMON_EXITED:
        if (!is_main || code == (uint32_t)exit_status)
            return NULL;
        return xasprintf("%s ended with status %" PRIu32 ", not %d; if that is success, give --exit-status",
                         who, code, exit_status);
    case GMON_SIGNALLED:
        if (!is_main && !signal_is_crash(code))
            return NULL;
        return xasprintf("%s was ended by %s before it had done its work", who,
                         code < NSIG && strsigno((int)code) ? strsigno((int)code) : "a signal");
    case GMON_EXECUTED:
        return is_main ? xstrdup("the program went on as one that was not profiled; use hprof run") : NULL;
    case GMON_CLEANED_UP:
        return xasprintf("%s stopped profiling with _mcleanup before it ended", who);
    case GMON_DETACHED:
    case GMON_ENDED:
        if (process->is_simulated) // To its end, but Valgrind does not say with what status.
            return NULL;
        return xasprintf("%s was watched for only part of its run; if that is meant, give --partial", who);
    default:
        return xasprintf("%s was killed, or was still running; to judge a snapshot, give --partial", who);
    }
}

static bool is_launcher(const struct profile *profile, const struct profile_process *process)
{
    return process->program != PROFILE_NONE && profile->modules.items[process->program].is_system;
}

// Each run and each rank has a main process: its first, followed through exec. If that is a shell or another
// of the system's programs, the first of the user's counts too, since `./prog | tee log` hides its failure.
static char *first_bad_ending(const struct profile *profile, int exit_status)
{
    struct pair_map first = {0}, first_own = {0}, last = {0};
    const struct profile_process *processes = profile->processes.items;
    for (uint32_t i = profile->processes.count; i-- > 0;)
        pair_map_intern(&last, processes[i].run, processes[i].pid, i);
    char *problem = NULL;
    for (uint32_t i = 0; i < profile->processes.count && !problem; i++) {
        const struct profile_process *process = &processes[i];
        uint32_t rank = (uint32_t)process->rank, main = pair_map_intern(&first, process->run, rank, i);
        bool is_own = !is_launcher(profile, process);
        uint32_t own = is_own ? pair_map_intern(&first_own, process->run, rank, i) : main;
        bool is_main = processes[main].pid == process->pid || processes[own].pid == process->pid;
        if (process->ending != GMON_EXECUTED || pair_map_find(&last, process->run, process->pid) == i)
            problem = bad_ending(process, is_main, is_own || process->ending_code ? exit_status : 0);
    }
    pair_map_free(&first);
    pair_map_free(&first_own);
    pair_map_free(&last);
    return problem;
}

static char *problem_of(const struct profile *profile, int exit_status)
{
    static const struct {
        enum profile_gap gap;
        const char *text;
    } gaps[] = {
        {PROFILE_OTHER_BUILD, "it is of another program or another build; run the program again"},
        {PROFILE_MIXED_PROGRAMS,
         "the files are of different programs or builds; to compare with one of them, give it as --baseline"},
        {PROFILE_LOST_PROCESS, "a process of the run is missing: it was killed, or saved to another file"},
        {PROFILE_LOST_END, "the program exited without saving, so the end of the run is missing"},
        {PROFILE_LOST_RECORDS, "calls or samples were lost; the report's warning says why"},
        {PROFILE_PAUSED, "profiling was paused or reset during the run; if that is meant, give --partial"},
    };
    if (profile->gaps & PROFILE_DAMAGED)
        return xstrdup("the file is damaged or cut short; run the program again");
    if (profile->timeout_ns > 0)
        return xasprintf("--timeout ended the program after %g s", profile->timeout_ns / 1e9);
    char *ending = first_bad_ending(profile, exit_status);
    for (size_t i = 0; i < ARRAY_SIZE(gaps) && !ending; i++)
        if (profile->gaps & gaps[i].gap)
            return xstrdup(gaps[i].text);
    return ending;
}

// The row or the heading that shows a problem names the file already.
static char *without_path(const char *message, const char *path)
{
    size_t length = strlen(path);
    if (strncmp(message, path, length) == 0 && strspn(message + length, ": "))
        message += length + strspn(message + length, ": ");
    return text_one_line(message);
}

struct submission submission_load(struct profile_request request, struct submission_rules rules)
{
    struct submission result = {.path = text_clean(request.paths[0]), .state = SUBMISSION_UNREADABLE};
    struct error err;
    request.list_unseen = request.list_inlined = true;
    if (!profile_load(&request, &result.profile, &err)) {
        // The reader says at which offset it gave up on a file that it could open.
        if (strstr(err.text, ": offset ") && !strstr(err.text, "not a profile"))
            result.state = SUBMISSION_DAMAGED;
        result.problem = without_path(err.text, request.paths[0]);
        return result;
    }
    const struct metric *metric;
    if (!profile_choose_metric(result.profile, "the profile", rules.event, &metric, &err)) {
        result.state = SUBMISSION_UNMEASURED;
        result.problem = text_one_line(err.text);
        return result;
    }
    result.folded = view_create(result.profile, (struct view_options){metric, .fold = true});
    result.expanded = view_create(result.profile, (struct view_options){.metric = metric});
    result.problem = problem_of(result.profile, rules.exit_status);
    result.state = result.profile->gaps & PROFILE_DAMAGED ? SUBMISSION_DAMAGED
                   : result.problem                       ? SUBMISSION_UNFINISHED
                                                          : SUBMISSION_OK;
    result.is_usable = !result.problem || rules.partial;
    return result;
}

static bool are_known_to_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static const char *compiler_of(const struct profile *profile)
{
    return profile->program == PROFILE_NONE ? NULL : profile->modules.items[profile->program].compiler;
}

const char *submission_doubt(const struct submission *submission, const struct submission *baseline)
{
    if (!baseline || submission->profile->estimated || baseline->profile->estimated)
        return NULL;
    const struct profile *own = submission->profile, *other = baseline->profile;
    if (are_known_to_differ(own->processes.items[own->main_process].arguments,
                            other->processes.items[other->main_process].arguments))
        return "The baseline was run with other arguments.";
    if (submission->folded->metric->source != baseline->folded->metric->source)
        return "The baseline was measured in another way, so their ratio would mean nothing.";
    if (are_known_to_differ(own->processor, other->processor))
        return "The baseline was run on another kind of CPU.";
    if (are_known_to_differ(compiler_of(own), compiler_of(other)))
        return "The baseline was built with another compiler or optimisation level.";
    return NULL;
}

void submission_free(struct submission *submission)
{
    view_free(submission->folded);
    view_free(submission->expanded);
    profile_free(submission->profile);
    free(submission->path);
    free(submission->problem);
    *submission = (struct submission){0};
}

const char *submission_state_name(enum submission_state state)
{
    static const char *const names[] = {"ok", "unfinished", "damaged", "unreadable", "unmeasured"};
    return names[state];
}
