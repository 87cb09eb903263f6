#include "analyzer/util/proc.h"
#include "analyzer/util/text.h"
#include "base/sys.h"

#include <dirent.h>
#include <fcntl.h>

// Fields of /proc/ID/stat, numbered as in proc(5). Each count is followed by that of waited-for children.
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_MINOR = 10,
    STAT_MAJOR = 12,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILDREN_USER = 16,
    STAT_CHILDREN_SYSTEM = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
};
enum { FILE_LIMIT_MIB = 256 };

struct stat_line {
    char state;
    double fields[STAT_START + 1];
};

bool id_list_has(const id_list *list, int id)
{
    ARRAY_EACH (item, *list)
        if (*item == id)
            return true;
    return false;
}

void usage_add(struct usage *sum, const struct usage *part, int sign)
{
    sum->cpu_ns += sign * part->cpu_ns;
    sum->user_ns += sign * part->user_ns;
    sum->system_ns += sign * part->system_ns;
    sum->minor_faults += sign * part->minor_faults;
    sum->major_faults += sign * part->major_faults;
    sum->switches += sign * part->switches;
}

struct file_bytes proc_read(int id, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", id, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct file_bytes bytes;
    struct error ignored;
    return fd >= 0 && file_read_all(fd, FILE_LIMIT_MIB, &bytes, &ignored) ? bytes : (struct file_bytes){0};
}

static char *read_of_thread(int tid, const char *name)
{
    AUTO_FREE char *path = xasprintf("task/%d/%s", tid, name);
    return (char *)proc_read(tid, path).data;
}

static double status_field(const char *status, const char *label)
{
    const char *found = status ? strstr(status, label) : NULL;
    return found ? strtod(found + strlen(label), NULL) : 0;
}

int proc_process_of(int tid)
{
    AUTO_FREE char *status = read_of_thread(tid, "status");
    return (int)status_field(status, "\nTgid:");
}

bool proc_catches(int pid, int signal)
{
    static const char label[] = "\nSigCgt:";
    AUTO_FREE char *status = read_of_thread(pid, "status");
    const char *found = status ? strstr(status, label) : NULL;
    return found && strtoull(found + strlen(label), NULL, 16) >> (signal - 1) & 1;
}

uint64_t proc_peak_resident_bytes(int pid)
{
    static const char label[] = "\nVmHWM:";
    AUTO_FREE char *status = read_of_thread(pid, "status");
    const char *found = status ? strstr(status, label) : NULL;
    return found ? strtoull(found + strlen(label), NULL, 10) * 1024 : 0;
}

static id_list ids_in(const char *path)
{
    id_list ids = {0};
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            ARRAY_PUSH(ids, id);
    }
    if (folder)
        closedir(folder);
    return ids;
}

id_list proc_processes(void)
{
    return ids_in("/proc");
}

id_list proc_threads(int pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    return ids_in(path);
}

void proc_add_descendants(id_list *family)
{
    for (size_t i = 0; i < family->count; i++) {
        AUTO_IDS threads = proc_threads(family->items[i]);
        ARRAY_EACH (tid, threads) {
            AUTO_FREE char *children = read_of_thread(*tid, "children");
            int child;
            for (char *rest = children; rest && (child = (int)strtol(rest, &rest, 10)) > 0;)
                if (!id_list_has(family, child))
                    ARRAY_PUSH(*family, child);
        }
    }
}

char *proc_name(int tid)
{
    AUTO_FREE char *name = read_of_thread(tid, "comm");
    if (!name || !*name)
        return NULL;
    name[strlen(name) - 1] = '\0';
    return text_clean(name);
}

static bool read_stat(int id, bool whole_process, struct stat_line *out)
{
    AUTO_FREE char *text = whole_process ? (char *)proc_read(id, "stat").data : read_of_thread(id, "stat");
    char *rest = text ? strrchr(text, ')') : NULL; // The name before it may hold anything.
    if (!rest || strlen(rest) < strlen(") R "))
        return false;
    *out = (struct stat_line){.state = rest[2]};
    rest += strlen(") R");
    for (size_t i = STAT_STATE + 1; i < ARRAY_SIZE(out->fields); i++)
        out->fields[i] = strtod(rest, &rest);
    return true;
}

// A main thread that has ended is a zombie for as long as the others run.
static bool is_alive(const struct stat_line *line, bool whole_process)
{
    return !strchr("ZX", line->state) || (whole_process && line->fields[STAT_THREADS] > 1);
}

bool proc_is_alive(int id, bool whole_process)
{
    struct stat_line line;
    return read_stat(id, whole_process, &line) && is_alive(&line, whole_process);
}

struct proc_origin proc_origin(int pid)
{
    struct stat_line line;
    if (!read_stat(pid, true, &line) || !is_alive(&line, true))
        return (struct proc_origin){0};
    return (struct proc_origin){pid, (int)line.fields[STAT_PARENT], (uint64_t)line.fields[STAT_START]};
}

static struct usage usage_of(const struct stat_line *line)
{
    double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    struct usage usage = {.user_ns = line->fields[STAT_USER] * tick_ns,
                          .system_ns = line->fields[STAT_SYSTEM] * tick_ns,
                          .minor_faults = line->fields[STAT_MINOR],
                          .major_faults = line->fields[STAT_MAJOR]};
    usage.cpu_ns = usage.user_ns + usage.system_ns;
    return usage;
}

bool proc_thread_cpu(int tid, double *cpu_ns)
{
    AUTO_FREE char *exact = read_of_thread(tid, "schedstat");
    struct stat_line line;
    // Some kernels lack the file, and some fill it with zeros.
    if (exact && strtod(exact, NULL) > 0)
        *cpu_ns = strtod(exact, NULL);
    else if (read_stat(tid, false, &line))
        *cpu_ns = usage_of(&line).cpu_ns;
    else
        return false;
    return true;
}

bool proc_process_cpu(int pid, double *cpu_ns)
{
    clockid_t clock;
    uint64_t ns = clock_getcpuclockid(pid, &clock) == 0 ? sys_clock_ns(clock) : 0;
    if (ns)
        *cpu_ns = (double)ns;
    return ns;
}

bool proc_thread_usage(int tid, struct usage *out)
{
    struct stat_line line;
    AUTO_FREE char *status = read_of_thread(tid, "status");
    if (!status || !read_stat(tid, false, &line))
        return false;
    *out = usage_of(&line);
    out->switches = status_field(status, "\nvoluntary_ctxt_switches:") +
                    status_field(status, "\nnonvoluntary_ctxt_switches:");
    proc_thread_cpu(tid, &out->cpu_ns);
    return true;
}

bool proc_process_usage(int pid, struct usage *out)
{
    struct stat_line line;
    if (!read_stat(pid, true, &line))
        return false;
    *out = usage_of(&line);
    proc_process_cpu(pid, &out->cpu_ns);
    struct stat_line children = {.fields = {[STAT_MINOR] = line.fields[STAT_MINOR + 1],
                                            [STAT_MAJOR] = line.fields[STAT_MAJOR + 1],
                                            [STAT_USER] = line.fields[STAT_CHILDREN_USER],
                                            [STAT_SYSTEM] = line.fields[STAT_CHILDREN_SYSTEM]}};
    struct usage theirs = usage_of(&children);
    usage_add(out, &theirs, 1);
    return true;
}
