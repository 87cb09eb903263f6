#include "base/event_open.h"
#include "base/sys.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/bus/event_source/devices"

// Reads a file that holds `prefix` and then a number, in decimal or as 0x1f.
static long read_number_after(long folder, const char *path, const char *prefix, long otherwise)
{
    long fd = SYS(openat, folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return otherwise;
    char text[20] = "";
    long size = SYS(read, fd, text, sizeof text - 1);
    SYS(close, fd);
    if (size <= 0 || strncmp(text, prefix, strlen(prefix)) != 0)
        return otherwise;
    const char *at = text + strlen(prefix);
    bool is_negative = *at == '-', is_hex = strncmp(at, "0x", 2) == 0;
    unsigned long number = 0;
    for (at += is_negative + 2 * is_hex; (*at >= '0' && *at <= '9') || (is_hex && *at >= 'a' && *at <= 'f');
         at++)
        number = number * (is_hex ? 16 : 10) + (unsigned long)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    return (long)(is_negative ? -number : number);
}

static long read_number(long folder, const char *path, long otherwise)
{
    return read_number_after(folder, path, "", otherwise);
}

long event_paranoid(void)
{
    return read_number(AT_FDCWD, "/proc/sys/kernel/perf_event_paranoid", EVENT_PARANOID_UNKNOWN);
}

long event_max_sample_rate(void)
{
    return read_number(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", 0);
}

// Of all event sources, only those of cores list their CPUs in a file named "cpus".
static bool read_core_kind(long devices, const char *name, struct event_core_kind *kind)
{
    long folder = SYS(openat, devices, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    *kind = (struct event_core_kind){0};
    if (SYS(faccessat, folder, "cpus", F_OK) == 0)
        kind->pmu = (uint32_t)read_number(folder, "type", 0);
    SYS(close, folder);
    size_t size = strlen(name);
    memcpy(kind->name, name, size < sizeof kind->name ? size : sizeof kind->name - 1);
    return kind->pmu != 0;
}

size_t event_core_kinds(struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT])
{
    long devices = SYS(openat, AT_FDCWD, DEVICES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (devices < 0)
        return 0;
    size_t count = 0;
    _Alignas(struct dirent64) char entries[512] = "";
    for (long size; (size = SYS(getdents64, devices, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size && count < EVENT_CORE_KIND_LIMIT;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            count += read_core_kind(devices, entry->d_name, &kinds[count]);
            at += entry->d_reclen;
        }
    }
    SYS(close, devices);
    return count > 1 ? count : 0;
}

// The number under which an ARM core's driver lists a generic event, or -1.
static long arm_event_number(const struct event *event, const struct event_core_kind *kind)
{
    static const char *const names[][2] = {
        {"cycles", "cpu_cycles"},
        {"cycles", "cycles"}, // Apple's names.
        {"instructions", "instructions"},
        {"instructions", "inst_retired"},
        {"cache-references", "l1d_cache"},
        {"cache-misses", "l1d_cache_refill"},
        {"branches", "br_retired"},
        {"branches", "pc_write_retired"},
        {"branch-misses", "br_mis_pred"},
        {"bus-cycles", "bus_cycles"},
        {"stalled-cycles-frontend", "stall_frontend"},
        {"stalled-cycles-backend", "stall_backend"},
        {"L1-dcache-loads", "l1d_cache"},
        {"L1-dcache-load-misses", "l1d_cache_refill"},
        {"L1-icache-loads", "l1i_cache"},
        {"L1-icache-load-misses", "l1i_cache_refill"},
        {"LLC-loads", "ll_cache_rd"},
        {"LLC-load-misses", "ll_cache_miss_rd"},
        {"dTLB-loads", "l1d_tlb"},
        {"dTLB-load-misses", "l1d_tlb_refill"},
    };
    char path[sizeof DEVICES "//events" + sizeof kind->name] = DEVICES "/";
    memcpy(path + strlen(path), kind->name, strlen(kind->name));
    memcpy(path + strlen(path), "/events", sizeof "/events");
    long folder = SYS(openat, AT_FDCWD, path, O_PATH | O_DIRECTORY | O_CLOEXEC), number = -1;
    for (size_t i = 0; folder >= 0 && number < 0 && i < sizeof names / sizeof *names; i++) {
        struct event generic;
        if (event_parse(names[i][0], strlen(names[i][0]), &generic) &&
            event_is(event, generic.type, generic.config))
            number = read_number_after(folder, names[i][1], "event=", -1);
    }
    if (folder >= 0)
        SYS(close, folder);
    return number;
}

static long open_once(struct event_target target, struct perf_event_attr *attr)
{
    attr->exclude_callchain_kernel |= attr->exclude_kernel;
    attr->exclude_hv = attr->exclude_kernel || attr->exclude_user;
    return SYS(perf_event_open, attr, target.tid, target.cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

// Each retry changes one thing that the kernel has objected to.
static long open_as_permitted(const struct event *event, struct event_target target,
                              struct perf_event_attr *attr)
{
    long fd = open_once(target, attr);
    if (fd == -EACCES && event->mode == EVENT_MODE_ANY && !attr->exclude_kernel &&
        !event_is_kernel_only(event)) {
        attr->exclude_kernel = 1;
        fd = open_once(target, attr);
    }
    // Apple's driver insists on this bit, and some others refuse it.
    if (fd == -EOPNOTSUPP && event_is_hardware(event)) {
        attr->exclude_guest = 1;
        long retried = open_once(target, attr);
        fd = retried == -EINVAL ? fd : retried;
    }
    return fd;
}

long event_open(const struct event *event, struct event_target target, struct perf_event_attr *attr)
{
    enum { EXTENDED_TYPE_SHIFT = 32 };
    const struct event_core_kind *kind = event_is_hardware(event) ? target.kind : NULL;
    bool is_extended = kind && event->type != PERF_TYPE_RAW;
    attr->size = sizeof *attr;
    attr->type = kind && !is_extended ? kind->pmu : event->type;
    attr->config = event->config | (is_extended ? (uint64_t)kind->pmu << EXTENDED_TYPE_SHIFT : 0);
    attr->exclude_user = event->mode == EVENT_MODE_KERNEL;
    attr->exclude_kernel |= event->mode == EVENT_MODE_USER;
    if (attr->exclude_kernel && (attr->exclude_user || event_is_kernel_only(event)))
        return -EDOM;

    long fd = open_as_permitted(event, target, attr);
    // Before Linux 6.6, ARM's drivers cannot be asked for a generic event on one kind of core.
    long number = is_extended && (fd == -ENOENT || fd == -EINVAL) ? arm_event_number(event, kind) : -1;
    if (number < 0)
        return fd;
    attr->type = kind->pmu;
    attr->config = (uint64_t)number;
    return open_as_permitted(event, target, attr);
}

const char event_dead_counter[] =
    "the hardware counter opens but counts nothing, as in some virtual machines";
const char event_mixed_cores[] = "this CPU has several kinds of core, and a counter works on only one";
const char event_no_locked_memory[] = "no memory may be locked for its samples; raise ulimit -l";

const char *event_check_counter(const struct event *event)
{
    enum { TURNS = 10000 };
    if (!event_is_hardware(event))
        return NULL;
    // Other events can truly be absent from the loop below, so cycles stand in for them.
    bool must_occur = event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) ||
                      event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    struct event probe = {.type = PERF_TYPE_HARDWARE,
                          .config = must_occur ? event->config : PERF_COUNT_HW_CPU_CYCLES,
                          .mode = EVENT_MODE_USER};
    struct perf_event_attr attr = {.read_format =
                                       PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
    long fd = event_open(&probe, (struct event_target){.cpu = -1}, &attr);
    if (fd < 0)
        return NULL;
    for (volatile int turn = 0; turn < TURNS; turn++)
        continue;
    struct {
        uint64_t count, enabled_ns, running_ns;
    } reading = {0};
    SYS(read, fd, &reading, sizeof reading);
    SYS(close, fd);
    return !reading.count && reading.running_ns > reading.enabled_ns / 2 ? event_dead_counter : NULL;
}

static const char *denial(const struct event *event, struct event_target target, long paranoid)
{
    bool needs_kernel =
        event_is_kernel_only(event) || event->mode == EVENT_MODE_KERNEL || event->mode == EVENT_MODE_BOTH;
    // Levels above 2 are a patch of Debian's, which CAP_PERFMON does not satisfy.
    if (target.tid == -1 && paranoid > 0)
        return paranoid > 2
                   ? "watching whole CPUs needs root, CAP_SYS_ADMIN, or sysctl kernel.perf_event_paranoid=0"
                   : "watching whole CPUs needs root, CAP_PERFMON, or sysctl kernel.perf_event_paranoid=0";
    if (needs_kernel && paranoid > 1)
        return paranoid > 2 ? "kernel mode needs root, CAP_SYS_ADMIN, or sysctl kernel.perf_event_paranoid=1"
                            : "kernel mode needs root, CAP_PERFMON, or sysctl kernel.perf_event_paranoid=1";
    if (paranoid > 2)
        return "perf_event is denied to users without CAP_SYS_ADMIN; root can allow it with sysctl "
               "kernel.perf_event_paranoid=2";
    if (target.tid > 0)
        return "permission denied: the process is another user's or is protected, or a security policy "
               "forbids it";
    return "a security policy denies perf_event";
}

const char *event_refusal_at(const struct event *event, struct event_target target, long result,
                             long paranoid)
{
    switch (-result) {
    case EACCES:
        return denial(event, target, paranoid);
    case EPERM:
        return paranoid > 2
                   ? "perf_event is blocked, as containers do by default; on this host Docker allows it "
                     "with --cap-add SYS_ADMIN"
                   : "perf_event is blocked, as containers do by default; Docker allows it with --cap-add "
                     "PERFMON";
    case ENOSYS:
        return "this kernel or emulator has no perf_event";
    case ENOENT:
    case ENXIO:
        return event_is_hardware(event) ? "no such hardware counter here; virtual machines often have none"
                                        : "this kernel does not know the event";
    case ENODEV:
        return target.cpu >= 0            ? "the CPU is offline, or has no such counter"
               : event_is_hardware(event) ? "this CPU has no such counter"
                                          : "this sandbox has no perf_event";
    case EOPNOTSUPP:
        return "this CPU cannot sample the event, or cannot tell user from kernel mode";
    case EINVAL:
    case E2BIG:
        return event_is_hardware(event) ? "this CPU does not support the event, or not at this rate"
                                        : "the kernel refuses the rate, or is too old for the request";
    case EDOM:
        return "it happens only in kernel mode, which is left out";
    case ESRCH:
        return "no such process or thread";
    case EBUSY:
    case ENOSPC:
        return "another program holds the counters";
    case EMFILE:
    case ENFILE:
        return "too many open files; raise the limit with ulimit -n";
    case ENOMEM:
        return "out of memory";
    default:
        return "the kernel refuses the event";
    }
}

const char *event_refusal(const struct event *event, struct event_target target, long result)
{
    return event_refusal_at(event, target, result,
                            result == -EACCES || result == -EPERM ? event_paranoid() : 0);
}
