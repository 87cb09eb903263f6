#include "analyzer/attach/tasks.h"
#include "analyzer/util/text.h"
#include "base/run_options.h"

enum { BYTES_PER_NODE = 160 }; // With its share of rows and hash tables.
enum id_kind { ID_OF_THREAD, ID_OF_PROCESS };

static struct task find(const struct tasks *tasks, int id, enum id_kind kind)
{
    uint32_t slot = pair_map_find(&tasks->slot_of_id, (uint64_t)id, kind);
    return slot == PAIR_MAP_ABSENT ? (struct task){0} : tasks->newest.items[slot];
}

static void remember(struct tasks *tasks, int id, enum id_kind kind, struct task task)
{
    uint32_t slot = pair_map_intern(&tasks->slot_of_id, (uint64_t)id, kind, tasks->newest.count);
    if (slot == tasks->newest.count)
        ARRAY_PUSH(tasks->newest, task);
    tasks->newest.items[slot] = task;
}

struct task_process *tasks_process(const struct tasks *tasks, int pid)
{
    return find(tasks, pid, ID_OF_PROCESS).process;
}

static struct task_process *add_process(struct tasks *tasks, struct space space, uint64_t time_ns)
{
    struct task_process *process = xmalloc(sizeof *process);
    *process = (struct task_process){.space = space, .key = run_random_id(), .start_ns = time_ns};
    ARRAY_PUSH(process->nodes, (struct task_node){0});
    ARRAY_PUSH(tasks->processes, process);
    remember(tasks, space.pid, ID_OF_PROCESS, (struct task){.process = process});
    return process;
}

static struct task add_thread(struct tasks *tasks, struct task_process *process, struct task_thread thread)
{
    struct task task = {process, process->threads.count};
    thread.name = thread.name ?: xstrdup("");
    ARRAY_PUSH(process->threads, thread);
    process->live_threads++;
    process->end_ns = 0;
    remember(tasks, thread.tid, ID_OF_THREAD, task);
    return task;
}

// Only a task that is followed on every CPU has used what its clock says.
static bool follows_clocks(const struct tasks *tasks)
{
    return !tasks->target->cpus.count;
}

static struct task_process *add_running(struct tasks *tasks, int pid, bool *is_readable)
{
    struct space space = {.pid = pid};
    *is_readable = space_read(&space, &tasks->images);
    struct task_process *process = add_process(tasks, space, tasks->start_ns);
    process->command = proc_read(pid, "cmdline");
    return process;
}

struct task tasks_add_named(struct tasks *tasks, int pid, int tid)
{
    struct task_process *process = tasks_process(tasks, pid);
    if (!process) {
        bool is_readable;
        process = add_running(tasks, pid, &is_readable);
        if (!is_readable && process->command.size) // A thread of the kernel has neither.
            return (struct task){0};
        process->is_named = true;
    }
    struct task known = find(tasks, tid, ID_OF_THREAD);
    if (known.process)
        return known;
    return add_thread(tasks, process, (struct task_thread){.tid = tid, .name = proc_name(tid)});
}

// Of a process that was named only through some threads, the others are left out.
static bool is_whole(const struct tasks *tasks, const struct task_process *process)
{
    return process && (!process->is_named || id_list_has(&tasks->target->pids, process->space.pid));
}

static bool watches_all(const struct tasks *tasks, int pid)
{
    return !target_has_tasks(tasks->target) && pid > 0 && pid != getpid();
}

struct task tasks_meet(struct tasks *tasks, int pid, int tid, uint64_t time_ns)
{
    struct task task = find(tasks, tid, ID_OF_THREAD);
    struct task_process *process = tasks_process(tasks, pid);
    if (task.process && task.process == process)
        return task;
    bool is_readable;
    if (!process && watches_all(tasks, pid))
        process = add_running(tasks, pid, &is_readable);
    if (!is_whole(tasks, process) || tid <= 0)
        return (struct task){0};
    return add_thread(tasks, process,
                      (struct task_thread){
                          .tid = tid, .name = proc_name(tid), .start_ns = MIN(time_ns, process->start_ns)});
}

void tasks_fork(struct tasks *tasks, struct task_ids ids, uint64_t time_ns)
{
    struct task_process *process = tasks_process(tasks, ids.parent_pid), *parent = process;
    struct task twin = find(tasks, ids.tid, ID_OF_THREAD),
                creator = find(tasks, ids.parent_tid, ID_OF_THREAD);
    // It may have been found in /proc already, or be reported by two events.
    if (twin.process && twin.process->space.pid == ids.pid && !task_thread(twin)->end_ns)
        return;
    if (!is_whole(tasks, parent)) {
        if (ids.pid != ids.parent_pid && tasks_process(tasks, ids.pid)) // The id has a new owner.
            remember(tasks, ids.pid, ID_OF_PROCESS, (struct task){0});
        return;
    }
    struct cpu_account unused = {.is_known = follows_clocks(tasks)};
    if (ids.pid != ids.parent_pid) {
        process = add_process(tasks, space_copy(&parent->space, ids.pid), time_ns);
        process->parent_key = parent->key;
        process->cpu = unused;
        process->command.size = parent->command.size;
        process->command.data = xmemdup(parent->command.data ?: (const uint8_t *)"", parent->command.size,
                                        parent->command.size + 1);
    }
    add_thread(tasks, process,
               (struct task_thread){.tid = ids.tid,
                                    .name = creator.process ? xstrdup(task_thread(creator)->name) : NULL,
                                    .start_ns = time_ns,
                                    .cpu = unused});
}

void tasks_exit(struct tasks *tasks, struct task_ids ids, uint64_t time_ns)
{
    struct task task = find(tasks, ids.tid, ID_OF_THREAD);
    if (!task.process || task_thread(task)->end_ns)
        return;
    task_thread(task)->end_ns = time_ns;
    task_thread(task)->left_ns = 0;
    if (--task.process->live_threads == 0)
        task.process->end_ns = time_ns;
}

void tasks_exec(struct tasks *tasks, int pid, uint64_t time_ns)
{
    struct task_process *old = tasks_process(tasks, pid);
    if (old ? !old->space.mappings.count : !watches_all(tasks, pid))
        return;
    struct task_process *process = add_process(tasks, (struct space){.pid = pid}, time_ns);
    add_thread(tasks, process, (struct task_thread){.tid = pid, .start_ns = time_ns});
    if (!old)
        return;
    double sampled_ns = 0;
    ARRAY_EACH (thread, old->threads) {
        sampled_ns += thread->sampled_ns;
        thread->end_ns = thread->end_ns ?: time_ns;
        thread->left_ns = 0;
    }
    old->end_ns = time_ns;
    old->has_executed = true;
    process->is_named = old->is_named;
    process->parent_key = old->parent_key;
    process->cpu =
        (struct cpu_account){old->cpu.is_known, old->cpu.before_ns + MAX(old->cpu.used_ns, sampled_ns), 0};
}

void tasks_rename(struct tasks *tasks, int pid, int tid, const char *name)
{
    struct task task = find(tasks, tid, ID_OF_THREAD);
    if (task.process && task.process->space.pid == pid) {
        free(task_thread(task)->name);
        task_thread(task)->name = text_clean(name);
    }
}

static uint32_t add_node(struct tasks *tasks, struct task_process *process, uint32_t parent, frame_t frame)
{
    uint32_t node = pair_map_intern(&process->node_of_step, parent, frame, process->nodes.count);
    if (node == process->nodes.count) {
        ARRAY_PUSH(process->nodes, (struct task_node){parent, frame});
        tasks->bytes += BYTES_PER_NODE;
    }
    return node;
}

uint32_t tasks_intern(struct tasks *tasks, struct task_process *process, const struct fold *stack)
{
    uint32_t node = 0;
    for (size_t depth = stack->depth; depth--;) {
        if (tasks->bytes > tasks->byte_limit &&
            pair_map_find(&process->node_of_step, node, stack->frames[depth]) == PAIR_MAP_ABSENT) {
            process->flags |= GMON_PROCESS_SHORTENED;
            return add_node(tasks, process, add_node(tasks, process, 0, FRAME_GAP), stack->frames[0]);
        }
        node = add_node(tasks, process, node, stack->frames[depth]);
    }
    return node;
}

void tasks_charge(struct task task, uint32_t node, int32_t event, uint64_t amount)
{
    struct task_process *process = task.process;
    uint32_t index = pair_map_intern(&process->row_of_place, (uint64_t)task.thread << 32 | node,
                                     (uint32_t)event, process->rows.count);
    if (index == process->rows.count)
        ARRAY_PUSH(process->rows, (struct task_row){task.thread, node, event, 0, 0});
    process->rows.items[index].samples++;
    process->rows.items[index].sum += amount;
    if (event == TASKS_CLOCK)
        task_thread(task)->sampled_ns += (double)amount;
    // A program's arguments are not yet in place when its exec is reported.
    if (!process->command.data)
        process->command = proc_read(process->space.pid, "cmdline");
}

void tasks_start(struct tasks *tasks, uint64_t now_ns)
{
    tasks->start_ns = now_ns;
    ARRAY_EACH (each, tasks->processes) {
        struct task_process *process = *each;
        process->start_ns = now_ns;
        process->cpu.is_known = follows_clocks(tasks) &&
                                id_list_has(&tasks->target->pids, process->space.pid) &&
                                proc_process_cpu(process->space.pid, &process->cpu.before_ns);
        ARRAY_EACH (thread, process->threads) {
            thread->start_ns = now_ns;
            thread->cpu.is_known =
                follows_clocks(tasks) && proc_thread_cpu(thread->tid, &thread->cpu.before_ns);
        }
    }
}

void tasks_read_clocks(struct tasks *tasks, bool threads)
{
    ARRAY_EACH (each, tasks->processes) {
        struct task_process *process = *each;
        double now_ns;
        if (process->end_ns)
            continue;
        process->resident_bytes = proc_peak_resident_bytes(process->space.pid) ?: process->resident_bytes;
        if (process->cpu.is_known && proc_process_cpu(process->space.pid, &now_ns))
            process->cpu.used_ns = MAX(now_ns - process->cpu.before_ns, 0);
        ARRAY_EACH (thread, process->threads)
            if (threads && thread->cpu.is_known && !thread->end_ns && proc_thread_cpu(thread->tid, &now_ns))
                thread->cpu.used_ns = MAX(now_ns - thread->cpu.before_ns, 0);
    }
}

void tasks_free(struct tasks *tasks)
{
    ARRAY_EACH (each, tasks->processes) {
        struct task_process *process = *each;
        ARRAY_EACH (thread, process->threads)
            free(thread->name);
        free(process->space.mappings.items);
        free(process->command.data);
        free(process->threads.items);
        free(process->nodes.items);
        free(process->rows.items);
        free(process->moments.items);
        pair_map_free(&process->node_of_step);
        pair_map_free(&process->row_of_place);
        free(process);
    }
    free(tasks->processes.items);
    free(tasks->newest.items);
    pair_map_free(&tasks->slot_of_id);
    images_free(&tasks->images);
    kernel_free(&tasks->kernel);
}
