// snapshot.c: turns what has been sampled into the same data that a profile file holds.
#include "analyzer/attach/attachment.h"
#include "analyzer/record/locations.h"
#include "analyzer/record/outside.h"
#include "base/sys.h"

#include <sys/stat.h>
#include <sys/utsname.h>

// The work on one process.
struct draft {
    struct attachment *attachment;
    const struct task_process *from;
    struct gmon_process *to;
    ARRAY(struct gmon_module) modules;
    ARRAY(struct gmon_symbol) symbols;
    struct pair_map module_of_image, symbols_listed;
};

static struct gmon_module describe_module(const struct draft *draft, uint32_t number)
{
    if (number == IMAGE_KERNEL)
        return (struct gmon_module){.path = xstrdup("[kernel]"), .flags = GMON_MODULE_KERNEL};
    const struct image *image = draft->attachment->tasks.images.all.items[number - 1];
    struct gmon_module module = {.path = xstrdup(image->path),
                                 .flags =
                                     (image->is_vdso ? GMON_MODULE_VDSO : 0) |
                                     (image == draft->from->space.executable ? GMON_MODULE_EXECUTABLE : 0)};
    const uint8_t *id =
        image->start ? elf_image_note(&image->elf, "GNU", NT_GNU_BUILD_ID, &module.build_id_size) : NULL;
    if (id)
        module.build_id = xmemdup(id, module.build_id_size, module.build_id_size + 1);
    return module;
}

static uint32_t module_of(struct draft *draft, uint32_t image)
{
    uint32_t number = image ? pair_map_intern(&draft->module_of_image, image, 0, draft->modules.count) : 0;
    if (number == draft->modules.count)
        ARRAY_PUSH(draft->modules, describe_module(draft, image));
    return number;
}

// Returns the frame's offset.
static uint64_t name_kernel_frame(struct draft *draft, frame_t frame, uint32_t module)
{
    struct kernel_place place = kernel_find(&draft->attachment->tasks.kernel, frame);
    uint32_t fresh = draft->symbols.count;
    if (pair_map_intern(&draft->symbols_listed, place.start, 0, fresh) == fresh)
        ARRAY_PUSH(
            draft->symbols,
            (struct gmon_symbol){{module, place.start}, place.size, xstrdup(place.name), GMON_SYMBOL_GLOBAL});
    return place.offset;
}

static void add_nodes(struct draft *draft)
{
    const struct task_process *from = draft->from;
    struct gmon_process *to = draft->to;
    ARRAY_PUSH(draft->modules, (struct gmon_module){0});
    ARRAY_EACH (mapping, from->space.mappings)
        if (mapping->image && mapping->image == from->space.executable) {
            image_load(mapping, from->space.pid);
            module_of(draft, mapping->image->number);
        }
    to->nodes = xcalloc(to->node_count = from->nodes.count, sizeof *to->nodes);
    for (size_t i = 1; i < to->node_count; i++) {
        frame_t frame = from->nodes.items[i].frame;
        struct gmon_address address = frame_address(frame);
        uint32_t module = module_of(draft, address.module);
        if (address.module == IMAGE_KERNEL)
            address.offset = name_kernel_frame(draft, frame, module);
        to->nodes[i] =
            (struct gmon_node){from->nodes.items[i].parent, frame_kind(frame), {module, address.offset}};
    }
    to->modules = draft->modules.items;
    to->module_count = draft->modules.count;
    to->symbols = draft->symbols.items;
    to->symbol_count = draft->symbols.count;
    pair_map_free(&draft->module_of_image);
    pair_map_free(&draft->symbols_listed);
}

// Samples are scaled to the kernel's account of a thread that is still there. Where they cannot see all of
// its time, they are never scaled up, and the rest is unsampled.
static double scale_of(const struct draft *draft, const struct task_thread *thread)
{
    if (!thread->cpu.is_known || thread->end_ns || thread->sampled_ns <= 0)
        return 1;
    double scale = thread->cpu.used_ns / thread->sampled_ns;
    return draft->attachment->clock->is_partial ? MIN(scale, 1) : scale;
}

static void add_threads(struct draft *draft)
{
    const struct task_process *from = draft->from;
    struct gmon_process *to = draft->to;
    to->threads = xcalloc(from->threads.count + 1, sizeof *to->threads);
    ARRAY_EACH (thread, from->threads) {
        double sampled_ns = thread->sampled_ns * scale_of(draft, thread),
               cpu_ns = MAX(sampled_ns, thread->cpu.used_ns);
        uint64_t start_ns = MAX(thread->start_ns, from->start_ns),
                 end_ns = thread->end_ns ?: draft->attachment->now_ns;
        to->threads[to->thread_count++] =
            (struct gmon_thread){.name = xstrdup(thread->name),
                                 .tid = (uint32_t)thread->tid,
                                 .thread_count = 1,
                                 .clock = GMON_CLOCK_TASK,
                                 .start_ns = start_ns - from->start_ns,
                                 .elapsed_ns = MAX(end_ns, start_ns) - start_ns,
                                 .cpu_ns = (uint64_t)cpu_ns,
                                 .unsampled_ns = (uint64_t)(cpu_ns - sampled_ns)};
        to->cpu_ns += (uint64_t)cpu_ns;
    }
    to->cpu_ns = MAX(to->cpu_ns, (uint64_t)from->cpu.used_ns);
}

static void add_rows(struct draft *draft)
{
    const struct task_process *from = draft->from;
    struct gmon_process *to = draft->to;
    to->samples = xcalloc(from->rows.count + 1, sizeof *to->samples);
    to->counts = xcalloc(from->rows.count + 1, sizeof *to->counts);
    ARRAY_EACH (row, from->rows) {
        if (row->event != TASKS_CLOCK) {
            to->counts[to->count_count++] =
                (struct gmon_count){row->thread, row->node, (uint32_t)row->event, row->samples, row->sum};
            continue;
        }
        uint64_t ns = (uint64_t)((double)row->sum * scale_of(draft, &from->threads.items[row->thread]));
        bool is_system = frame_address(from->nodes.items[row->node].frame).module == IMAGE_KERNEL;
        to->samples[to->sample_count++] = (struct gmon_sample){row->thread, row->node, row->samples,
                                                               is_system ? 0 : ns, is_system ? ns : 0};
    }
    size_t size = (to->moment_count = from->moments.count) * sizeof *to->moments;
    to->moments = size ? xmemdup(from->moments.items, size, size) : NULL;
}

// A buffer's losses belong to no process, so the first one carries them.
static void add_events(const struct attachment *attachment, struct gmon_process *to, bool is_first)
{
    static const uint32_t flags[] = {[ROLE_CLOCK] = GMON_EVENT_CLOCK,
                                     [ROLE_WAITING] = GMON_EVENT_WAITING,
                                     [ROLE_QUEUED] = GMON_EVENT_QUEUED};
    to->events = xcalloc(attachment->source_count + GMON_HEAP_EVENT_COUNT, sizeof *to->events);
    for (; to->event_count < attachment->source_count; to->event_count++) {
        const struct source *source = &attachment->sources[to->event_count];
        const char *refusal = source[source->role == ROLE_QUEUED ? -1 : 0].refusal;
        bool is_wait = source->role >= ROLE_WAITING;
        to->events[to->event_count] =
            (struct gmon_event){.name = xstrdup(is_wait ? "waiting" : source->event.name),
                                .refusal = xstrdup(refusal ?: ""),
                                .flags = flags[source->role] | (source->is_unasked ? GMON_EVENT_UNASKED : 0),
                                .period = is_wait ? 0 : source->period,
                                .lost_samples = is_first ? source->lost_samples : 0,
                                .throttles = is_first ? source->throttles : 0,
                                .enabled_ns = source->enabled_ns,
                                .running_ns = MIN(source->running_ns, source->enabled_ns)};
    }
    static const char *const heap_events[] = GMON_HEAP_EVENTS;
    for (size_t i = 0; i < GMON_HEAP_EVENT_COUNT && attachment->request->settings.heap; i++)
        to->events[to->event_count++] = (struct gmon_event){
            .name = xstrdup(heap_events[i]),
            .refusal =
                xstrdup("the program is static or was already running; start a dynamic one with hprof run")};
}

static struct gmon_process describe_process(struct attachment *attachment, const struct task_process *from,
                                            const char *host, uint64_t to_calendar_ns)
{
    const struct run_settings *settings = &attachment->request->settings;
    const char *name = from->space.executable ? from->space.executable->path : from->threads.items[0].name;
    size_t size = from->command.size ? from->command.size + (from->command.data[from->command.size - 1] != 0)
                                     : strlen(name) + 1;
    const struct source *clock = attachment->clock;
    struct gmon_process to = {
        .key = from->key,
        .parent_key = from->parent_key,
        .command = xmemdup(from->command.size ? (const char *)from->command.data : name, size, size + 1),
        .command_size = size,
        .host = xstrdup(host),
        .pid = (uint32_t)from->space.pid,
        .rank = -1,
        .start_ns = from->start_ns + to_calendar_ns,
        .elapsed_ns = MAX(from->end_ns ?: attachment->now_ns, from->start_ns) - from->start_ns,
        .resident_bytes = from->resident_bytes,
        .frequency = settings->period ? 0 : (uint32_t)attachment->frequency,
        .flags = from->flags | GMON_PROCESS_ATTACHED |
                 (clock->is_partial && clock->event.mode == EVENT_MODE_ANY ? GMON_PROCESS_KERNEL_DENIED : 0),
        .ending = from->has_executed ? GMON_EXECUTED
                  : from->end_ns     ? GMON_ENDED
                                     : GMON_DETACHED,
    };
    struct draft draft = {attachment, from, .to = &to};
    add_nodes(&draft);
    add_threads(&draft);
    add_rows(&draft);
    return to;
}

static void add_notes(const struct attachment *attachment, const struct utsname *machine,
                      struct gmon_process *to)
{
    struct gmon_note notes[] = {
        {xstrdup("os release"), xstrdup(machine->release)},
        {xstrdup("arch"), xstrdup(machine->machine)},
        {xstrdup("attached to"), xstrdup(attachment->subject)},
        {xstrdup("stack copy"), xasprintf("%zu KiB", attachment->clock->stack_bytes >> 10)}};
    to->notes = xmemdup(notes, sizeof notes, sizeof notes);
    to->note_count = ARRAY_SIZE(notes);
}

// A file that was replaced under a running process, or lies in its container, is read through hprof's
// descriptor. Calling this again puts the paths back.
static void swap_paths(const struct images *images, char **others, struct gmon_file *file)
{
    for (size_t i = 0; i < images->all.count; i++) {
        const struct image *image = images->all.items[i];
        for (struct gmon_process *process = file->processes;
             others[i] && process < file->processes + file->process_count; process++)
            for (struct gmon_module *module = process->modules + 1;
                 module < process->modules + process->module_count; module++) {
                bool is_swapped = strcmp(module->path, others[i]) == 0;
                if (is_swapped || strcmp(module->path, image->path) == 0) {
                    free(module->path);
                    module->path = xstrdup(is_swapped ? image->path : others[i]);
                }
            }
    }
}

static void add_locations(const struct images *images, struct gmon_file *file)
{
    AUTO_FREE char **others = xcalloc(images->all.count + 1, sizeof *others);
    for (size_t i = 0; i < images->all.count; i++) {
        const struct image *image = images->all.items[i];
        struct stat at_path, ours;
        if (image->fd >= 0 && fstat(image->fd, &ours) == 0 &&
            (stat(image->path, &at_path) != 0 || at_path.st_ino != ours.st_ino))
            others[i] = xasprintf("/proc/self/fd/%d", image->fd);
    }
    struct locator *locator = locator_create();
    swap_paths(images, others, file);
    locator_add_locations(locator, file);
    swap_paths(images, others, file);
    locator_free(locator);
    for (size_t i = 0; i < images->all.count; i++)
        free(others[i]);
}

// A report is headed by the first process: of those that were there from the start, the busiest.
static int by_importance(const void *left, const void *right)
{
    const struct gmon_process *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(b->cpu_ns, a->cpu_ns) ?: COMPARE(a->pid, b->pid);
}

struct gmon_file *attach_snapshot(struct attachment *attachment, bool locate)
{
    if (!attachment->is_stopped)
        tasks_read_clocks(&attachment->tasks, true);
    struct utsname machine;
    uname(&machine);
    uint64_t to_calendar_ns = sys_clock_ns(CLOCK_REALTIME) - sys_clock_ns(CLOCK_MONOTONIC);
    ARRAY(struct gmon_process) processes = {0};
    ARRAY_EACH (each, attachment->tasks.processes) {
        const struct task_process *process = *each;
        if (attachment->request->only_static && process->space.executable &&
            outside_loader_of(process->space.executable->path) == LOADER_USUAL)
            continue;
        if (process->threads.count && (process->is_named || process->rows.count || process->cpu.used_ns > 0))
            ARRAY_PUSH(processes, describe_process(attachment, process, machine.nodename, to_calendar_ns));
    }
    if (!processes.count)
        return NULL;
    ARRAY_SORT(processes, by_importance);
    ARRAY_EACH (process, processes)
        add_events(attachment, process, process == processes.items);
    add_notes(attachment, &machine, processes.items);

    struct gmon_file *file = xmalloc(sizeof *file);
    *file = (struct gmon_file){.layout = GMON_LAYOUT_GNU,
                               .version = GMON_VERSION,
                               .from_hprof = true,
                               .run_id = run_random_id(),
                               .processes = processes.items,
                               .process_count = processes.count};
    histogram_add(file);
    if (locate)
        add_locations(&attachment->tasks.images, file);
    return file;
}
