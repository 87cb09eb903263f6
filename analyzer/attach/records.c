// records.c: what each of the kernel's records means. Their layouts are in perf_event_open(2).
#include "analyzer/attach/attachment.h"
#include "analyzer/attach/unwind.h"
#include "analyzer/util/text.h"

#include <sys/uio.h>

enum { MOMENT_LIMIT = 10000000 }; // A fifth of the rows that a file may have.

struct mmap_record {
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char name[];
};

struct comm_record {
    int32_t pid, tid;
    char name[];
};

static int32_t event_of(const struct attachment *attachment, const struct source *source)
{
    return source->role == ROLE_CLOCK ? TASKS_CLOCK : (int32_t)(source - attachment->sources);
}

static void charge(struct attachment *attachment, struct task task, struct source *source,
                   struct gmon_moment moment)
{
    moment.event = event_of(attachment, source);
    tasks_charge(task, moment.node, moment.event, moment.period);
    if (!attachment->request->settings.timeline || source->role == ROLE_QUEUED)
        return;
    if (attachment->moments++ >= MOMENT_LIMIT) {
        task.process->flags |= GMON_PROCESS_TIMELINE_CUT;
        return;
    }
    moment.thread = task.thread;
    moment.tid = (uint32_t)task_thread(task)->tid;
    moment.time_ns -= MIN(moment.time_ns, task.process->start_ns);
    ARRAY_PUSH(task.process->moments, moment);
}

// Returns the words after the chain.
static const uint64_t *push_kernel_frames(struct attachment *attachment, const uint64_t *words)
{
    const uint64_t *end = words + 1 + words[0];
    bool is_kernel = false, is_return = false;
    for (const uint64_t *address = words + 1; address < end; address++) {
        if (*address >= (uint64_t)PERF_CONTEXT_MAX) {
            is_kernel = *address == (uint64_t)PERF_CONTEXT_KERNEL;
        } else if (is_kernel) {
            fold_push(&attachment->stack,
                      frame_make(IMAGE_KERNEL, *address) | (is_return ? 0 : FRAME_INSTRUCTION));
            is_return = true;
        }
    }
    return end;
}

static void push_user_frames(struct attachment *attachment, struct task_process *process,
                             const uint64_t *words, size_t allowance)
{
    uint64_t abi = *words++;
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) // A thread of the kernel, or one that has given up its memory.
        return;
    struct stack_copy copy = {.mask = SIZE_MAX};
    words += unwind_take_registers(&copy, words);
    uint64_t reserved = *words++;
    copy.words = words;
    copy.size = reserved && abi == PERF_SAMPLE_REGS_ABI_64 ? words[reserved / sizeof *words] : 0;
    if (unwind_stack(&attachment->tasks.images, &process->space, &copy, &attachment->stack) &&
        copy.size >= MIN(reserved, allowance))
        process->flags |= GMON_PROCESS_COPY_TOO_SMALL;
}

static void take_sample(struct attachment *attachment, struct task task, struct source *source,
                        const struct ring_identity *identity, const uint64_t *words)
{
    struct gmon_moment moment = {.cpu = (int32_t)identity->cpu, .time_ns = identity->time_ns};
    moment.period = source->period ?: *words++;
    fold_reset(&attachment->stack);
    push_user_frames(attachment, task.process, push_kernel_frames(attachment, words), source->stack_bytes);
    moment.node = tasks_intern(&attachment->tasks, task.process, &attachment->stack);
    task_thread(task)->left_ns = 0; // In case the record of its return was lost.
    if (source->role == ROLE_WAITING)
        task_thread(task)->left_node = moment.node;
    else if (identity->time_ns >= attachment->tasks.start_ns)
        charge(attachment, task, source, moment);
}

static void end_wait(struct attachment *attachment, struct task task, uint64_t time_ns)
{
    struct task_thread *thread = task_thread(task);
    struct source *queued = &attachment->sources[attachment->source_count - 1], *waiting = queued - 1;
    if (thread->left_ns)
        thread->left_ns = MAX(thread->left_ns, attachment->tasks.start_ns);
    if (thread->left_ns && thread->left_ns < time_ns && !waiting->refusal)
        charge(attachment, task, thread->was_preempted ? queued : waiting,
               (struct gmon_moment){.cpu = -1,
                                    .node = thread->was_preempted ? 0 : thread->left_node,
                                    .time_ns = thread->left_ns,
                                    .period = time_ns - thread->left_ns});
    thread->left_ns = 0;
    thread->left_node = 0;
}

static void take_switch(struct attachment *attachment, struct task task, uint16_t misc, uint64_t time_ns)
{
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        end_wait(attachment, task, time_ns);
    } else if (!task_thread(task)->end_ns) {
        task_thread(task)->left_ns = time_ns;
        task_thread(task)->was_preempted = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    }
}

// A thread that started while hprof was attaching may have events of its own and inherited ones. Only one
// owner's count.
static struct task task_of(struct attachment *attachment, const struct ring_identity *identity, int owner)
{
    struct task task =
        tasks_meet(&attachment->tasks, (int)identity->pid, (int)identity->tid, identity->time_ns);
    if (task.process && !task_thread(task)->owner)
        task_thread(task)->owner = owner;
    return task.process && task_thread(task)->owner == owner ? task : (struct task){0};
}

static void take_mapping(struct tasks *tasks, const struct mmap_record *record)
{
    struct task_process *process = tasks_process(tasks, record->pid);
    if (process)
        space_map(&process->space,
                  (struct mapping){record->start, record->start + record->size, record->offset,
                                   images_find(&tasks->images, record->name, record->inode)});
}

static void take_name(struct tasks *tasks, const struct comm_record *record, uint16_t misc, uint64_t time_ns)
{
    if (misc & PERF_RECORD_MISC_COMM_EXEC)
        tasks_exec(tasks, record->pid, time_ns);
    tasks_rename(tasks, record->pid, record->tid, record->name);
}

void records_take(void *context, const struct perf_event_header *header, const struct ring_identity *identity,
                  const void *body)
{
    struct attachment *attachment = context;
    uint32_t index = pair_map_find(&attachment->opened_of_id, identity->id, 0);
    const struct opened *opened = index == PAIR_MAP_ABSENT ? NULL : &attachment->opened.items[index];
    struct source *source = opened ? &attachment->sources[opened->source] : attachment->clock;
    struct task task;
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        if (opened && !source->refusal && (task = task_of(attachment, identity, opened->owner)).process)
            take_sample(attachment, task, source, identity, body);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (opened && (task = task_of(attachment, identity, opened->owner)).process)
            take_switch(attachment, task, header->misc, identity->time_ns);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(&attachment->tasks, body);
        break;
    case PERF_RECORD_COMM:
        take_name(&attachment->tasks, body, header->misc, identity->time_ns);
        break;
    case PERF_RECORD_FORK:
        tasks_fork(&attachment->tasks, *(const struct task_ids *)body, identity->time_ns);
        break;
    case PERF_RECORD_EXIT:
        tasks_exit(&attachment->tasks, *(const struct task_ids *)body, identity->time_ns);
        break;
    case PERF_RECORD_LOST:
        source->lost_samples += ((const uint64_t *)body)[1];
        break;
    case PERF_RECORD_THROTTLE:
        source->throttles++;
        break;
    default:
        break;
    }
}

// The text of /proc/TID/syscall ends with a blocked thread's stack pointer and program counter. Reading it,
// and the stack, needs the permission that a debugger needs; without that the wait has no stack.
static uint32_t blocked_stack(struct attachment *attachment, struct task task, const char *text)
{
    int tid = task_thread(task)->tid;
    struct stack_copy copy = {.known = register_bit(CPU_SP) | register_bit(CPU_PC), .mask = SIZE_MAX};
    for (char *rest = text ? strchr(text, ' ') : NULL; rest && *rest == ' ';) {
        copy.registers[CPU_SP] = copy.registers[CPU_PC];
        copy.registers[CPU_PC] = strtoull(rest + 1, &rest, 16);
    }
    if (!copy.registers[CPU_SP])
        return 0;
    struct iovec here = {.iov_len = ATTACH_LARGEST_STACK_KIB << 10};
    AUTO_FREE uint64_t *words = here.iov_base = xmalloc(here.iov_len);
    ssize_t size =
        process_vm_readv(tid, &here, 1, &(struct iovec){(void *)copy.registers[CPU_SP], here.iov_len}, 1, 0);
    copy.words = words;
    copy.size = size > 0 ? (size_t)size : 0;
    fold_reset(&attachment->stack);
    unwind_stack(&attachment->tasks.images, &task.process->space, &copy, &attachment->stack);
    return tasks_intern(&attachment->tasks, task.process, &attachment->stack);
}

// If it is running after all, its first sample ends the wait uncharged.
void records_begin_wait(struct attachment *attachment, struct task task)
{
    AUTO_FREE char *text = (char *)proc_read(task_thread(task)->tid, "syscall").data;
    task_thread(task)->was_preempted = text && starts_with(text, "running");
    task_thread(task)->left_node = blocked_stack(attachment, task, text);
    task_thread(task)->left_ns = attachment->tasks.start_ns;
}

void records_end_waits(struct attachment *attachment)
{
    ARRAY_EACH (process, attachment->tasks.processes)
        for (uint32_t i = 0; i < (*process)->threads.count; i++)
            end_wait(attachment, (struct task){*process, i}, attachment->now_ns);
}
