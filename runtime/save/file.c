#include "runtime/save/file.h"
#include "base/run_options.h"
#include "base/sys.h"
#include "gmon/write.h"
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

enum { FOLDER_PATIENCE_MS = 5000, MOST_LINKS = 16 };

// The record that opens a segment, and how the classic ones after it begin.
struct __attribute__((packed)) mark {
    uint8_t tag;
    uint64_t carrier, key;
    uint32_t size; // Of a segment; the count of an arc; the bins of a histogram.
};
enum { HISTOGRAM_HEAD_SIZE = 41 };

struct target {
    char path[PATH_MAX];  // With links followed.
    size_t folder_length; // Its last slash included.
    struct buffer header;
    long old; // The file as it is, if it belongs to this run; else negative.
    uint64_t old_size;
    bool is_locked; // Its folder is.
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
            sys_drop_signal(SIGPIPE);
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

// False at the end of the file, and at a segment that a killed process left unfinished.
static bool read_mark(const struct target *target, uint64_t at, struct mark *mark)
{
    *mark = (struct mark){0};
    return SYS(pread64, target->old, mark, sizeof *mark, at) == sizeof *mark && mark->tag == GMON_TAG_ARC &&
           (mark->carrier == GMON_CARRIER_SEGMENT || mark->carrier == GMON_CARRIER_DEAD_SEGMENT) &&
           at + sizeof *mark + mark->size <= target->old_size;
}

static bool is_live_with_key(const struct mark *mark, uint64_t key)
{
    return mark->carrier == GMON_CARRIER_SEGMENT && mark->key == key;
}

// A segment of the old file. One that is absent has no size.
struct extent {
    uint64_t at, size;
};

static struct extent find_older(const struct target *target, const struct segment_file *job)
{
    struct mark mark;
    uint64_t at = *job->offset;
    if (!at)
        return (struct extent){0};
    if (read_mark(target, at, &mark) && is_live_with_key(&mark, job->key))
        return (struct extent){at, sizeof mark + mark.size};
    for (at = GMON_HEADER_SIZE; read_mark(target, at, &mark); at += sizeof mark + mark.size)
        if (is_live_with_key(&mark, job->key))
            return (struct extent){at, sizeof mark + mark.size};
    return (struct extent){0};
}

// A segment ends in a carrier of data. If the last one does not, its writer was killed, and whatever followed
// it would be lost.
static bool ends_whole(const struct target *target)
{
    struct mark last = {0};
    SYS(pread64, target->old, &last, sizeof last, target->old_size - sizeof last);
    return last.tag == GMON_TAG_ARC && last.carrier == GMON_CARRIER_DATA;
}

// The whole file is looked through only each time that it doubles.
static bool is_worth_writing_anew(const struct target *target, struct extent older, size_t added)
{
    uint64_t size = target->old_size, live = 0;
    if (!older.size || 2 * older.size >= size)
        return older.size;
    if (__builtin_clzl(size) == __builtin_clzl(size + added))
        return false;
    struct mark mark;
    for (uint64_t at = GMON_HEADER_SIZE; read_mark(target, at, &mark); at += sizeof mark + mark.size)
        live += mark.carrier == GMON_CARRIER_SEGMENT ? mark.size : 0;
    return 2 * live <= size;
}

static long set_carrier(long fd, uint64_t at, uint64_t carrier)
{
    long result = SYS(pwrite64, fd, &carrier, sizeof carrier, at + offsetof(struct mark, carrier));
    return result < 0 ? result : 0;
}

// GNU gprof knows nothing of dead segments, so their classic records are made to count nothing.
static void blank_classic_records(const struct target *target, struct extent dead, long fd)
{
    struct buffer copy = {0};
    uint8_t *bytes = buffer_extend(&copy, dead.size);
    bool is_read = bytes && SYS(pread64, target->old, bytes, dead.size, dead.at) == (long)dead.size;
    uint64_t at = sizeof(struct mark);
    while (is_read && at + sizeof(struct mark) <= dead.size) {
        struct mark *record = (struct mark *)(bytes + at);
        uint64_t bins_size = record->size * sizeof(uint16_t);
        if (record->tag == GMON_TAG_ARC && record->carrier != GMON_CARRIER_HEAD) {
            record->size = 0;
            at += sizeof *record;
        } else if (record->tag == GMON_TAG_HISTOGRAM && at + HISTOGRAM_HEAD_SIZE + bins_size <= dead.size) {
            memset(bytes + at + HISTOGRAM_HEAD_SIZE, 0, bins_size);
            at += HISTOGRAM_HEAD_SIZE + bins_size;
        } else {
            break;
        }
    }
    if (is_read)
        SYS(pwrite64, fd, bytes, at, dead.at);
    buffer_free(&copy);
}

// The new segment is dead until it is whole and the older one is dead, so nothing ever counts twice.
static long add_to_end(const struct target *target, const struct buffer *segment, struct extent older,
                       long fd)
{
    struct mark mark;
    memcpy(&mark, segment->data, sizeof mark);
    mark.carrier = GMON_CARRIER_DEAD_SEGMENT;
    SYS(lseek, fd, target->old_size, SEEK_SET);
    long result = write_all(fd, &mark, sizeof mark)
                      ?: write_all(fd, segment->data + sizeof mark, segment->size - sizeof mark);
    if (result == 0 && older.size)
        result = set_carrier(fd, older.at, GMON_CARRIER_DEAD_SEGMENT);
    if (result != 0) {
        SYS(ftruncate, fd, target->old_size);
        return result;
    }
    result = set_carrier(fd, target->old_size, GMON_CARRIER_SEGMENT);
    if (older.size)
        blank_classic_records(target, older, fd);
    return result;
}

// Without the folder's lock, only one write at the end keeps two processes apart.
static long append(const struct target *target, const struct segment_file *job, struct extent older)
{
    int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (target->is_locked ? 0 : O_APPEND);
    long fd = SYS(openat, AT_FDCWD, target->path, flags);
    if (fd < 0)
        return fd;
    long size = SYS(lseek, fd, 0, SEEK_END);
    long result = target->is_locked ? add_to_end(target, job->segment, older, fd)
                                    : write_all(fd, job->segment->data, job->segment->size);
    if (result != 0 && !target->is_locked)
        SYS(ftruncate, fd, size);
    long closed = SYS(close, fd);
    return result ? result : closed;
}

static long copy(long from, uint64_t at, uint64_t end, long to)
{
    char block[8 << 10];
    for (long size, result; at < end; at += (uint64_t)size) {
        size = SYS(pread64, from, block, end - at < sizeof block ? end - at : sizeof block, at);
        if (size <= 0)
            return size ? size : -EIO;
        if ((result = write_all(to, block, (size_t)size)) != 0)
            return result;
    }
    return 0;
}

static long copy_other_segments(const struct target *target, uint64_t key, long to)
{
    struct mark mark;
    long result = 0;
    for (uint64_t at = GMON_HEADER_SIZE; !result && read_mark(target, at, &mark);
         at += sizeof mark + mark.size)
        if (mark.carrier == GMON_CARRIER_SEGMENT && mark.key != key)
            result = copy(target->old, at, at + sizeof mark + mark.size, to);
    return result;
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

// A file that another user made can be replaced where it cannot be added to.
static long add_or_replace(struct target *target, const struct segment_file *job)
{
    if (target->old >= 0) {
        struct extent older = find_older(target, job);
        bool is_anew = target->is_locked
                           ? !ends_whole(target) || is_worth_writing_anew(target, older, job->segment->size)
                           : older.size > 0;
        long result = is_anew ? -EACCES : append(target, job, older);
        if (result == 0)
            *job->offset = target->old_size;
        if (result != -EACCES)
            return result;
    }
    long result = replace(target, job);
    if (result == 0)
        *job->offset = GMON_HEADER_SIZE;
    return result;
}

// The lock is on the folder, since the file itself gets replaced. Where it cannot be had, we go on without.
static long update(struct target *target, const struct segment_file *job)
{
    long folder = open_folder(target, O_RDONLY | O_DIRECTORY), locked;
    for (uint64_t since_ns = 0; (locked = SYS(flock, folder, LOCK_EX | LOCK_NB)) == -EWOULDBLOCK;)
        if (job->may_not_wait || !wait_a_little(&since_ns, FOLDER_PATIENCE_MS))
            break;
    target->is_locked = locked == 0;
    bool is_off =
        (job->may_not_wait && locked == -EWOULDBLOCK) || (job->confirm && !job->confirm(job->context));
    long result = is_off ? -ECANCELED : open_old(target);
    if (result == 0)
        result = add_or_replace(target, job);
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
