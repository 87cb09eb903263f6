// What ran, and its threads, processes and ranks.
#include "analyzer/report/html/parts.h"
#include "analyzer/report/result/result.h"

#include <inttypes.h>

enum { MOST_TASKS = 5000 };

const char *part_program_name(const struct profile *profile)
{
    return profile->program == PROFILE_NONE ? "Profile" : lbasename(profile_program(profile)->path);
}

const char *part_event_field(const struct metric *event)
{
    static const char *const fields[] = {"event0", "event1", "event2", "event3",
                                         "event4", "event5", "event6", "event7"};
    size_t slot = event->index - METRIC_FIRST_EVENT;
    return slot < ARRAY_SIZE(fields) && !metric_is_clock(event) ? fields[slot] : NULL;
}

static void add_events(const struct view *view, const struct metric *leading, json *run)
{
    const struct profile *profile = view->profile;
    json *list = page_list(run, "events");
    PROFILE_EACH_EVENT (event, profile) {
        if (!part_event_field(event))
            continue;
        page_push(list, "name", json_text(event->name));
        page_push(list, "field", json_text(part_event_field(event)));
        page_push(list, "total", page_whole(event->whole.amount));
        page_push(list, "isTime", json_object_new_boolean(event->unit == METRIC_NS));
        page_push(list, "ranks", json_object_new_boolean(leading && event->index == leading->index));
        page_push(list, "role",
                  json_text(event == profile->waiting        ? "waiting"
                            : event == profile->cycles       ? "cycles"
                            : event == profile->instructions ? "instructions"
                                                             : ""));
    }
}

void part_run(const struct view *view, const struct metric *leading, json *data)
{
    const struct profile *profile = view->profile;
    json *run = page_list(data, "run");
    json_add(run, "program", json_text(part_program_name(profile)));
    if (profile->program != PROFILE_NONE) {
        json_add(run, "compiler", json_text(profile_program(profile)->compiler));
        json_add(run, "flags", json_text(profile_program(profile)->flags));
    }
    if (!profile->estimated) {
        const struct profile_process *main = &profile->processes.items[profile->main_process];
        AUTO_FREE char *mishap = result_ending_text(view);
        json_add(run, "command", json_text(main->command));
        json_add(run, "host", json_text(main->host));
        json_add(run, "ending", json_text(word_ending(main).text));
        json_add(run, "mishap", json_text(mishap));
    }
    AUTO_FREE char *selection = words_selection(view);
    json_add(run, "selection", json_text(selection));
    json_add(run, "unit", json_text(word_unit(view).text));
    json_add(run, "processor", json_text(profile->processor));
    json_add(run, "clock", json_text(profile_clock_name(profile)));
    json_add(run, "estimated", json_object_new_boolean(profile->estimated));
    json_add(run, "isWall", json_object_new_boolean(view->metric->index == METRIC_WALL));
    json_add(run, "samples", json_object_new_uint64(profile->samples));
    json_add(run, "cpu", page_whole(profile->cpu_ns));
    json_add(run, "overhead", page_whole(profile->overhead_ns));
    json_add(run, "elapsed", page_whole(profile->elapsed_ns));
    json_add(run, "whole", page_whole(view->metric->whole.amount));
    json_add(run, "runs", json_object_new_uint64(profile->runs.count));
    json_add(run, "threads", json_object_new_uint64(profile_thread_count(profile)));
    json_add(run, "ranks", json_object_new_uint64(profile->rank_count));
    json *warnings = json_object_new_array();
    ARRAY_EACH (warning, profile->warnings)
        json_object_array_add(warnings, json_text(*warning));
    json_add(run, "warnings", warnings);
    add_events(view, leading, run);
}

struct task {
    const struct profile_process *process;
    const struct profile_thread *thread; // NULL for a process.
    double cpu_ns, elapsed_ns;
};

static int by_falling_time(const void *left, const void *right)
{
    return COMPARE(((const struct task *)right)->cpu_ns, ((const struct task *)left)->cpu_ns);
}

static void push_names(const struct task *task, json *list)
{
    const struct profile_thread *thread = task->thread;
    AUTO_FREE char *name =
        !thread       ? xstrdup(task->process->command)
        : thread->tid ? xasprintf("%s%s%" PRIu32, thread->name, *thread->name ? " " : "", thread->tid)
                      : xasprintf("%s that ended", word_plural(thread->count, "thread").text);
    AUTO_FREE char *detail = !thread ? xasprintf("%" PRIu32 " on %s", task->process->pid, task->process->host)
                             : thread->start_routine
                                 ? concat("started in ", thread->start_routine, NULL)
                                 : xstrdup(thread->tid == task->process->pid ? "main thread" : "");
    page_push(list, "name", json_text(name));
    page_push(list, "detail", json_text(detail));
}

static void add_tasks(struct task *tasks, size_t count, json *list)
{
    if (count)
        qsort(tasks, count, sizeof *tasks, by_falling_time);
    for (const struct task *task = tasks; count && task < tasks + MIN(count, MOST_TASKS); task++) {
        push_names(task, list);
        page_push(list, "rank", json_count_if(task->process->rank >= 0, task->process->rank));
        page_push(list, "cpu", page_whole(task->cpu_ns));
        page_push(list, "elapsed", page_whole(task->elapsed_ns));
        if (!task->thread)
            page_push(list, "ending", json_text(word_ending(task->process).text));
    }
}

static void add_spreads(const struct view *view, json *list)
{
    size_t ranks = view->profile->rank_count;
    for (uint32_t i = 0; i < view->rows.count; i++) {
        struct profile_spread spread =
            profile_spreads_of(view->profile, view->metric->index, view->rows.items[i].id).total;
        if (spread.sum == 0)
            continue;
        page_push(list, "row", json_object_new_int64(i));
        page_push(list, "least", page_whole(spread.min));
        page_push(list, "mean", page_whole(spread.sum / (double)ranks));
        page_push(list, "most", page_whole(spread.max));
        page_push(list, "slowest", json_object_new_int64(spread.max_rank));
    }
}

// A list that would only repeat the run's own figures stays empty.
void part_tasks(const struct view *view, json *data)
{
    const struct profile *profile = view->profile;
    ARRAY(struct task) threads = {0}, processes = {0};
    if (profile->threads.count > profile->processes.count)
        ARRAY_EACH (thread, profile->threads)
            ARRAY_PUSH(threads, (struct task){&profile->processes.items[thread->process], thread,
                                              thread->cpu_ns, thread->elapsed_ns});
    if (profile->processes.count > 1)
        ARRAY_EACH (process, profile->processes)
            ARRAY_PUSH(processes, (struct task){process, NULL, process->cpu_ns, process->elapsed_ns});
    add_tasks(threads.items, threads.count, page_list(data, "threads"));
    add_tasks(processes.items, processes.count, page_list(data, "processes"));
    json_add(data, "threadCount", json_object_new_uint64(threads.count));
    json_add(data, "processCount", json_object_new_uint64(processes.count));
    free(threads.items);
    free(processes.items);
    json *spreads = page_list(data, "spreads");
    if (view_has_ranks(view))
        add_spreads(view, spreads);
}
