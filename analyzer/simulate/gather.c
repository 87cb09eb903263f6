// Sorts Valgrind's files by the process and the program that they are of, and makes one profile of them.
#include "analyzer/simulate/internal.h"
#include "base/run_options.h"
#include "gmon/read.h"

#include <sys/stat.h>

// One of the kept files: what one thread did between two saves.
struct part {
    size_t number;
    uint32_t pid, part, thread;
    bool is_child; // Of any process but the one that hprof started.
    bool ends_in_exec, is_last;
    struct timespec written;
};

struct gathering {
    const struct simulation *simulation;
    const struct gmon_outcome *outcome;
    log_list logs;
    ARRAY(struct part) parts;
    struct objects objects;
    ARRAY(struct gmon_process) processes;
    bool left_out_copy;
};

static int by_process_then_time(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return COMPARE(a->is_child, b->is_child)
               ?: COMPARE(a->pid, b->pid)
               ?: COMPARE(a->written.tv_sec, b->written.tv_sec)
               ?: COMPARE(a->written.tv_nsec, b->written.tv_nsec)
               ?: COMPARE(a->part, b->part) ?: COMPARE(a->thread, b->thread);
}

static bool list_parts(struct gathering *gathering, struct error *err)
{
    for (size_t i = 0; i < gathering->simulation->kept.count; i++) {
        AUTO_FREE char *path = keeper_path(gathering->simulation, i);
        AUTO_GRIND file = {0};
        struct stat facts = {0};
        if (!grind_read_header(&file, path, &(uint64_t){0}, err))
            return false;
        stat(path, &facts);
        const char *trigger = file.header.trigger ?: "Program termination";
        uint32_t pid = gathering->simulation->kept.items[i];
        ARRAY_PUSH(gathering->parts, (struct part){.number = i,
                                                   .pid = pid,
                                                   .part = file.header.part,
                                                   .thread = file.header.thread,
                                                   .is_child = pid != gathering->outcome->pid,
                                                   .ends_in_exec = ends_with(trigger, "=execve"),
                                                   .is_last = starts_with(trigger, "Program termination"),
                                                   .written = facts.st_mtim});
    }
    ARRAY_SORT(gathering->parts, by_process_then_time);
    return true;
}

// After an exec that succeeded, the numbers of the parts start again.
static bool continues(const struct part *part)
{
    return part->pid == part[-1].pid && (!part[-1].ends_in_exec || part->part > part[-1].part);
}

static const struct log *log_of(const struct gathering *gathering, uint32_t pid)
{
    ARRAY_EACH (log, gathering->logs)
        if (log->pid == pid)
            return log;
    return NULL;
}

static int by_thread(const void *left, const void *right)
{
    return COMPARE(((const struct grind_file *)left)->header.thread,
                   ((const struct grind_file *)right)->header.thread);
}

static bool read_part(const struct simulation *simulation, const struct part *part, struct image *image,
                      struct error *err)
{
    size_t index = 0;
    while (index < image->threads.count && image->threads.items[index].header.thread != part->thread)
        index++;
    if (index == image->threads.count)
        ARRAY_PUSH(image->threads, (struct grind_file){0});
    AUTO_FREE char *path = keeper_path(simulation, part->number);
    struct text_file text = {0};
    bool ok = text_file_read(path, &text, err) && grind_add(&image->threads.items[index], &text, err);
    text_file_free(&text);
    if (image->threads.items[index].damage)
        image->warning =
            "Valgrind could not save all its figures. Check that TMPDIR has room, and run again.";
    return ok || error_prefix(err, "cannot read what Valgrind saved");
}

// The entry for the call by which the thread forked, or NULL.
static struct grind_entry *fork_in(const struct grind_file *thread)
{
    static const char *const forking[] = {FORKING_FUNCTIONS};
    ARRAY_EACH (entry, thread->entries)
        for (size_t i = 0; i < ARRAY_SIZE(forking); i++)
            if (image_is_call_of(thread, entry, forking[i]))
                return entry;
    return NULL;
}

static uint64_t calls_of(const struct image *image, const char *name)
{
    uint64_t calls = 0;
    ARRAY_EACH (thread, image->threads)
        calls += image_calls_of(thread, name);
    return calls;
}

// Before a fork Callgrind resets only the thread that forks, so the child has copies of the others' counts.
// It also sees the call that made it, as its parent does.
static void drop_inheritance(struct image *image)
{
    bool has_own_threads = calls_of(image, "pthread_create");
    size_t kept = 0;
    ARRAY_EACH (thread, image->threads) {
        struct grind_entry *call = fork_in(thread);
        if (call)
            call->calls--;
        if (call || has_own_threads || (!kept && thread == &image->threads.items[image->threads.count - 1]))
            image->threads.items[kept++] = *thread;
        else
            grind_free(thread);
    }
    image->threads.count = kept;
    if (has_own_threads && calls_of(image, "start_thread") > calls_of(image, "pthread_create"))
        image->warning =
            "A process forked while it had other threads, and the child started its own. Callgrind "
            "cannot tell those apart, so the work of the first counts twice.";
}

// Valgrind puts spaces between the words, so only those of the first command are known exactly.
static void set_command(const struct gathering *gathering, const char *text, struct gmon_process *process)
{
    AUTO_FREE char *original = xstrdup("");
    for (char **word = gathering->simulation->original; *word; word++)
        original = reconcat(original, original, *original ? " " : "", *word, NULL);
    process->command = xstrdup(text ?: original);
    process->command_size = strlen(process->command) + 1;
    char *at = process->command;
    if (strcmp(at, original) == 0)
        for (char **word = gathering->simulation->original; *word; word++)
            at = stpcpy(at, *word) + 1;
    else
        while ((at = strchr(at, ' ')))
            *at++ = 0;
}

static void set_ending(const struct gathering *gathering, const struct part *last,
                       struct gmon_process *process)
{
    const struct log *log = log_of(gathering, last->pid);
    bool has_successor =
        last + 1 < gathering->parts.items + gathering->parts.count && last[1].pid == last->pid;
    if (has_successor) {
        process->ending = GMON_EXECUTED;
    } else if (!last->is_child) {
        process->ending = gathering->outcome->ending;
        process->ending_code = gathering->outcome->ending_code;
    } else if (last->is_last) {
        process->ending_code = log ? log->signal : 0;
        process->ending = process->ending_code ? GMON_SIGNALLED : GMON_ENDED;
    }
}

static void add_process(struct gathering *gathering, const struct image *image, const struct part *first,
                        const struct part *last)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    size_t index = gathering->processes.count;
    bool follows_exec = index && gathering->processes.items[index - 1].pid == first->pid;
    struct gmon_process process = {
        .key = run_random_id(),
        .host = xstrdup(host),
        .pid = first->pid,
        .rank = run_rank(environ),
        .rank_count = run_rank_count(environ),
        .start_ns = gathering->simulation->start_ns + index, // Only their order is known.
        .flags = GMON_PROCESS_SIMULATED | (index && !follows_exec ? GMON_PROCESS_FORKED : 0),
        .forks = index ? 0 : MAX(gathering->logs.count, 1) - 1};
    set_command(gathering, image->threads.items[0].header.command, &process);
    set_ending(gathering, last, &process);
    image_convert(image, &process);
    ARRAY_PUSH(gathering->processes, process);
}

static bool add_image(struct gathering *gathering, const struct part *first, const struct part *end,
                      struct error *err)
{
    struct image image = {.simulation = gathering->simulation, .objects = &gathering->objects};
    if (gathering->simulation->request.simulator == SIMULATOR_CACHEGRIND) {
        image.log = log_of(gathering, first->pid);
        if (first->is_child && !(image.log && image.log->is_fresh))
            return gathering->left_out_copy = true;
    }
    bool ok = true;
    for (const struct part *part = first; ok && part < end; part++)
        ok = read_part(gathering->simulation, part, &image, err);
    if (ok && image.threads.count) {
        ARRAY_SORT(image.threads, by_thread);
        bool has_calls = gathering->simulation->request.simulator == SIMULATOR_CALLGRIND;
        if (has_calls && first->is_child && (first == gathering->parts.items || first[-1].pid != first->pid))
            drop_inheritance(&image);
        if (end[-1].ends_in_exec && calls_of(&image, "pthread_create") > calls_of(&image, "start_thread"))
            image.warning =
                "A process called exec while it had other threads, whose work Callgrind then loses.";
        add_process(gathering, &image, first, end - 1);
    }
    ARRAY_EACH (thread, image.threads)
        grind_free(thread);
    free(image.threads.items);
    return ok;
}

static void warn_of_copies(struct gmon_process *process)
{
    process->notes = xrealloc(process->notes, (process->note_count + 1) * sizeof *process->notes);
    process->notes[process->note_count++] = (struct gmon_note){
        xstrdup(GMON_NOTE_WARNING),
        xstrdup("Cachegrind counts a parent's work again in each child that forks without exec, so those "
                "children are left out. Callgrind, the default --simulator, records them.")};
}

static bool add_images(struct gathering *gathering, struct error *err)
{
    ARRAY_EACH (log, gathering->logs)
        if (log->failure)
            return error_set(err, "%s", log->failure);
    if (!list_parts(gathering, err))
        return false;
    const struct part *parts = gathering->parts.items;
    for (size_t first = 0, end; first < gathering->parts.count; first = end) {
        for (end = first + 1; end < gathering->parts.count && continues(&parts[end]);)
            end++;
        if (!add_image(gathering, &parts[first], &parts[end], err))
            return false;
    }
    if (gathering->left_out_copy && gathering->processes.count)
        warn_of_copies(&gathering->processes.items[0]);
    return gathering->processes.count || gathering->outcome->ending == GMON_SIGNALLED ||
           error_set(err,
                     "Valgrind ended with status %u, and saved nothing\nSee whether `valgrind --tool=%s %s` "
                     "works, and whether TMPDIR has room.",
                     gathering->outcome->ending_code,
                     simulator_tool(gathering->simulation->request.simulator),
                     gathering->simulation->original[0]);
}

bool simulation_gather(struct simulation *simulation, const struct gmon_outcome *outcome,
                       struct gmon_file **out, struct error *err)
{
    keeper_stop(simulation);
    struct gathering gathering = {simulation, outcome, .logs = logs_read(simulation)};
    bool ok = add_images(&gathering, err);
    struct gmon_file *file = xmalloc(sizeof *file);
    *file = (struct gmon_file){.from_hprof = true,
                               .run_id = run_random_id(),
                               .processes = gathering.processes.items,
                               .process_count = gathering.processes.count};
    *out = ok && file->process_count ? file : NULL;
    if (!*out)
        gmon_file_free(file);
    logs_free(&gathering.logs);
    free(gathering.parts.items);
    objects_free(&gathering.objects);
    return ok;
}
