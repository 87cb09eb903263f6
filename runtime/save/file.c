#include "runtime/save/file.h"
#include "base/run_options.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/guest.h"
#include "runtime/core/lock.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_PATIENCE_MS = 5000, MOST_LINKS = 16, KEY_AT = 9, SIZE_AT = 17 };

struct target {
    char path[PATH_MAX];  // With links followed.
    size_t folder_length; // Its last slash included.
    struct buffer header;
    long old; // The file as it is, if it belongs to this run; else negative.
    uint64_t old_size;
};

// Checks the limit first, because the kernel would answer with a signal.
static long write_all(long fd, const void *bytes, size_t size)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    long at = SYS(lseek, fd, 0, SEEK_CUR);
    if (at >= 0 && (uint64_t)at + size > limit.rlim_cur)
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        long written = SYS(write, fd, (const char *)bytes + done, size - done);
        if (written == -EPIPE)
            guest_drop_signal(SIGPIPE);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (size_t)written;
    }
    return 0;
}

static void find_folder(struct target *target)
{
    target->folder_length = strlen(target->path);
    while (target->folder_length && target->path[target->folder_length - 1] != '/')
        target->folder_length--;
}

// The file is replaced by renaming, which must not replace a link to it.
static long follow_links(struct target *target, const struct segment_file *job)
{
    const char *path = job->path;
    char link[PATH_MAX] = "";
    long length = (long)strlen(path);
    for (int links = 0; links <= MOST_LINKS; links++, path = link) {
        size_t kept = *path == '/' ? 0 : target->folder_length;
        if (kept + (size_t)length >= sizeof target->path)
            return -ENAMETOOLONG;
        memcpy(target->path + kept, path, (size_t)length);
        target->path[kept + (size_t)length] = 0;
        find_folder(target);
        length = SYS(readlinkat, AT_FDCWD, target->path, link, sizeof link);
        if (length <= 0)
            return 0;
        if (job->privileged)
            break;
    }
    return -ELOOP;
}

static long open_folder(struct target *target, int flags)
{
    char *end = target->path + target->folder_length, kept = *end;
    *end = 0;
    long fd = SYS(openat, AT_FDCWD, target->folder_length ? target->path : ".", flags | O_CLOEXEC, 0666);
    *end = kept;
    return fd;
}

static long open_old(struct target *target)
{
    long fd = SYS(openat, AT_FDCWD, target->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fd == -EMFILE ? fd : 0;
    uint8_t header[GMON_HEADER_SIZE] = {0};
    SYS(pread64, fd, header, sizeof header, 0);
    if (memcmp(header, target->header.data, sizeof header) == 0) {
        target->old = fd;
        target->old_size = (uint64_t)SYS(lseek, fd, 0, SEEK_END);
        return 0;
    }
    SYS(close, fd);
    return memcmp(header, ELFMAG, SELFMAG) == 0 ? -ETXTBSY : 0;
}

static long append(const struct target *target, const struct buffer *segment)
{
    long fd = SYS(openat, AT_FDCWD, target->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    long size = SYS(lseek, fd, 0, SEEK_END), result = write_all(fd, segment->data, segment->size);
    if (result != 0)
        SYS(ftruncate, fd, size);
    long closed = SYS(close, fd);
    return result ? result : closed;
}

static long copy(long from, uint64_t at, uint64_t end, long to)
{
    char block[16 << 10];
    for (long size, result; at < end; at += (uint64_t)size) {
        size = SYS(pread64, from, block, end - at < sizeof block ? end - at : sizeof block, at);
        if (size <= 0)
            return size ? size : -EIO;
        if ((result = write_all(to, block, (size_t)size)) != 0)
            return result;
    }
    return 0;
}

// Stops at a segment that a killed process left unfinished.
static long copy_other_segments(const struct target *target, uint64_t key, long to)
{
    uint8_t mark[GMON_CARRIER_SIZE];
    for (uint64_t at = GMON_HEADER_SIZE, end; SYS(pread64, target->old, mark, sizeof mark, at) == sizeof mark;
         at = end) {
        uint32_t size;
        memcpy(&size, mark + SIZE_AT, sizeof size);
        end = at + sizeof mark + size;
        if (memcmp(mark + 1, &(uint64_t){GMON_CARRIER_SEGMENT}, sizeof(uint64_t)) != 0 ||
            end > target->old_size)
            break;
        long result = memcmp(mark + KEY_AT, &key, sizeof key) ? copy(target->old, at, end, to) : 0;
        if (result != 0)
            return result;
    }
    return 0;
}

// Our segment goes first: a parent's count of its children then shows if the file is cut between segments.
static long fill(const struct target *target, const struct segment_file *job, long fd)
{
    long result = write_all(fd, target->header.data, target->header.size);
    if (result == 0)
        result = write_all(fd, job->segment->data, job->segment->size);
    return result || target->old < 0 ? result : copy_other_segments(target, job->key, fd);
}

// A file without a name is private, and vanishes if we are killed. Not every file system has them.
static long write_unnamed(struct target *target, const struct segment_file *job, const char *temporary)
{
    long fd = open_folder(target, O_TMPFILE | O_WRONLY);
    if (fd < 0)
        return fd;
    struct buffer self = {0};
    buffer_append_text(&self, "/proc/thread-self/fd/");
    buffer_append_number(&self, (uint64_t)fd);
    long result = self.failed ? -ENOMEM : fill(target, job, fd);
    if (result == 0)
        result = SYS(linkat, AT_FDCWD, self.data, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW);
    buffer_free(&self);
    SYS(close, fd);
    return result;
}

static long write_named(const struct target *target, const struct segment_file *job, const char *temporary)
{
    long fd = SYS(openat, AT_FDCWD, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fd;
    long result = fill(target, job, fd), mask = SYS(umask, 077);
    SYS(umask, mask);
    SYS(fchmod, fd, 0666 & ~mask);
    long closed = SYS(close, fd);
    return result ? result : closed;
}

static long replace(struct target *target, const struct segment_file *job)
{
    struct buffer name = {0};
    buffer_append(&name, target->path, target->folder_length);
    buffer_append_text(&name, ".hprof-");
    buffer_append_number(&name, run_random_id());
    long result = -ENOMEM;
    if (!name.failed) {
        const char *temporary = (char *)name.data;
        if ((result = write_unnamed(target, job, temporary)) != 0)
            result = write_named(target, job, temporary);
        if (result == 0)
            result = SYS(renameat, AT_FDCWD, temporary, AT_FDCWD, target->path);
        if (result != 0)
            SYS(unlinkat, AT_FDCWD, temporary, 0);
    }
    buffer_free(&name);
    return result;
}

// The lock is on the folder, since the file itself gets replaced. Where it cannot be had, we go on without.
static long update(struct target *target, const struct segment_file *job)
{
    long folder = open_folder(target, O_RDONLY | O_DIRECTORY);
    for (uint64_t since_ns = 0; SYS(flock, folder, LOCK_EX | LOCK_NB) == -EWOULDBLOCK;)
        if (!wait_a_little(&since_ns, FOLDER_PATIENCE_MS))
            break;
    long result = open_old(target);
    if (result == 0)
        result = target->old >= 0 && !job->saved_before ? append(target, job->segment) : replace(target, job);
    if (target->old >= 0)
        SYS(close, target->old);
    if (folder >= 0) {
        SYS(flock, folder, LOCK_UN);
        SYS(close, folder);
    }
    return result;
}

static long stream(const struct target *target, const struct segment_file *job)
{
    long fd = SYS(openat, AT_FDCWD, job->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return fd;
    SYS(fcntl, fd, F_SETFL, 0);
    long result = fill(target, job, fd);
    SYS(close, fd);
    return result;
}

long file_write_whole(long fd, uint64_t run_id, const struct buffer *segment)
{
    struct target target = {.old = -1};
    gmon_put_header(&target.header, run_id);
    long result =
        target.header.failed ? -ENOMEM : fill(&target, &(struct segment_file){.segment = segment}, fd);
    if (result != 0)
        SYS(ftruncate, fd, 0);
    buffer_free(&target.header);
    return result;
}

long file_put_segment(const struct segment_file *job)
{
    struct target target = {.old = -1};
    gmon_put_header(&target.header, job->run_id);
    struct stat status = {0};
    bool special = SYS(newfstatat, AT_FDCWD, job->path, &status, 0) == 0 && !S_ISREG(status.st_mode);
    long result = target.header.failed ? -ENOMEM : follow_links(&target, job);
    if (result == 0)
        result = !special ? update(&target, job) : job->last ? stream(&target, job) : -ESPIPE;
    buffer_free(&target.header);
    return result;
}
