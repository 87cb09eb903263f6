#include "base/event_open.h"
#include "base/sys.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static long read_number(long folder, const char *path, long otherwise)
{
    long fd = SYS(openat, folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return otherwise;
    char text[16] = "";
    long size = SYS(read, fd, text, sizeof text - 1), number = 0;
    SYS(close, fd);
    for (const char *digit = text + (text[0] == '-'); *digit >= '0' && *digit <= '9'; digit++)
        number = number * 10 + (*digit - '0');
    return size <= 0 ? otherwise : text[0] == '-' ? -number : number;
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
    long devices = SYS(openat, AT_FDCWD, "/sys/bus/event_source/devices", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

static long open_once(struct event_target target, struct perf_event_attr *attr)
{
    attr->exclude_callchain_kernel |= attr->exclude_kernel;
    attr->exclude_hv = attr->exclude_kernel || attr->exclude_user;
    return SYS(perf_event_open, attr, target.tid, target.cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

long event_open(const struct event *event, struct event_target target, struct perf_event_attr *attr)
{
    attr->size = sizeof *attr;
    attr->type = event->type;
    attr->config = event->config;
    if (target.pmu && event->type == PERF_TYPE_RAW)
        attr->type = target.pmu;
    else if (event_is_hardware(event))
        attr->config |= (uint64_t)target.pmu << 32;
    attr->exclude_user = event->mode == EVENT_MODE_KERNEL;
    attr->exclude_kernel |= event->mode == EVENT_MODE_USER;
    if (attr->exclude_kernel && (attr->exclude_user || event_is_kernel_only(event)))
        return -EDOM;

    long fd = open_once(target, attr);
    if (fd == -EACCES && event->mode == EVENT_MODE_ANY && !attr->exclude_kernel &&
        !event_is_kernel_only(event)) {
        attr->exclude_kernel = 1;
        fd = open_once(target, attr);
    }
    return fd;
}

static const char *denial(const struct event *event, struct event_target target, long paranoid)
{
    bool needs_kernel =
        event_is_kernel_only(event) || event->mode == EVENT_MODE_KERNEL || event->mode == EVENT_MODE_BOTH;
    if (target.tid == -1 && paranoid > 0)
        return "watching whole CPUs needs root, CAP_PERFMON, or sysctl kernel.perf_event_paranoid=0";
    if (needs_kernel && paranoid > 1)
        return "kernel mode needs root, CAP_PERFMON, or sysctl kernel.perf_event_paranoid=1";
    if (paranoid > 2)
        return "perf_event is denied to users; root can allow it with sysctl kernel.perf_event_paranoid=2";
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
        return "perf_event is blocked, as containers do by default; Docker allows it with --cap-add PERFMON";
    case ENOSYS:
        return "this kernel or emulator has no perf_event";
    case ENOENT:
    case ENXIO:
        return event_is_hardware(event) ? "no such hardware counter here; virtual machines often have none"
                                        : "this kernel does not know the event";
    case ENODEV:
        return target.cpu >= 0 ? "the CPU is offline, or has no such counter"
                               : "this CPU has no such counter";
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
    return event_refusal_at(event, target, result, result == -EACCES ? event_paranoid() : 0);
}
