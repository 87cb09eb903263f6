#include "analyzer/record/finish.h"
#include "analyzer/record/locations.h"
#include "analyzer/util/text.h"
#include "base/sys.h"
#include "gmon/encode.h"
#include "gmon/files.h"
#include "gmon/read.h"
#include "gmon/write.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

enum { LOCK_WAIT_MS = 5000, LOCK_RETRY_MS = 2 };

static char *folder_of(const char *path)
{
    return xstrndup(path, (size_t)(lbasename(path) - path));
}

static bool has_header(const uint8_t *data, size_t size, uint64_t run_id)
{
    struct buffer header = {0};
    gmon_put_header(&header, run_id);
    bool has = !header.failed && size >= header.size && memcmp(data, header.data, header.size) == 0;
    buffer_free(&header);
    return has;
}

static void add_if_ours(struct run_files *files, const char *path, uint64_t run_id)
{
    AUTO_CLOSE int fd = file_kind_of(path) == FILE_PROFILE ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    uint8_t header[GMON_HEADER_SIZE];
    if (fd >= 0 && read(fd, header, sizeof header) == sizeof header &&
        has_header(header, sizeof header, run_id))
        ARRAY_PUSH(files->paths, xstrdup(path));
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

struct run_files run_files_find(const char *path, uint64_t run_id)
{
    struct run_files files = {0};
    add_if_ours(&files, path, run_id);
    AUTO_FREE char *folder = folder_of(path);
    AUTO_FREE char *stem = concat(lbasename(path), ".", NULL);
    DIR *entries = opendir(folder);
    if (!entries)
        return files;
    for (struct dirent *entry; (entry = readdir(entries));) {
        const char *rank = starts_with(entry->d_name, stem) ? entry->d_name + strlen(stem) : "";
        if (*rank && !rank[strspn(rank, "0123456789")]) {
            AUTO_FREE char *candidate = concat(folder, entry->d_name, NULL);
            add_if_ours(&files, candidate, run_id);
        }
    }
    closedir(entries);
    ARRAY_SORT(files.paths, compare_paths);
    return files;
}

void run_files_free(struct run_files *files)
{
    ARRAY_EACH (path, files->paths)
        free(*path);
    free(files->paths.items);
}

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

struct gmon_outcome finish_outcome(const struct child_end *end)
{
    bool signalled = WIFSIGNALED(end->status);
    return (struct gmon_outcome){.pid = (uint32_t)end->pid,
                                 .ending = signalled ? GMON_SIGNALLED : GMON_EXITED,
                                 .ending_code = signalled ? WTERMSIG(end->status) : WEXITSTATUS(end->status),
                                 .elapsed_ns = end->elapsed_ns,
                                 .cpu_ns = ns_of(end->usage.ru_utime) + ns_of(end->usage.ru_stime),
                                 .resident_bytes = (uint64_t)end->usage.ru_maxrss * 1024};
}

// False only if someone else keeps the lock: where a folder cannot be locked, the runtime does without too.
static bool lock_folder(int folder)
{
    for (int waited_ms = 0; waited_ms < LOCK_WAIT_MS; waited_ms += LOCK_RETRY_MS) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(LOCK_RETRY_MS * 1000);
    }
    return false;
}

struct draft {
    struct file_bytes original;
    struct buffer finished;
    bool is_rank;
};

static void encode_finished(const char *path, const struct finishing *finishing, struct gmon_file *file,
                            struct draft *draft)
{
    bool gets_outcome = strcmp(path, finishing->run_path) == 0;
    for (size_t i = 0; i < file->process_count; i++) {
        gets_outcome |= file->processes[i].pid == finishing->outcome.pid;
        draft->is_rank |= file->processes[i].rank >= 0;
    }
    if (gets_outcome)
        file->outcome = finishing->outcome;
    // Encoding anew would hide damage, and drop what a newer runtime in the program has added.
    if (finishing->locator && !file->damage && !file->has_newer_parts) {
        if (finishing->timeout_ms)
            file->processes[file->process_count - 1].setting.timeout_ms = finishing->timeout_ms;
        locator_add_locations(finishing->locator, file);
        gmon_encode(file, &draft->finished);
    } else {
        gmon_encode_opening(file, &draft->finished);
        buffer_append(&draft->finished, draft->original.data + GMON_HEADER_SIZE,
                      draft->original.size - GMON_HEADER_SIZE);
    }
}

// Brings the draft up to date with the file, which costs little if that has not changed.
static bool update_draft(const char *path, const struct finishing *finishing, struct draft *draft,
                         struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct file_bytes now;
    if (fd < 0)
        return error_set(err, "%s", strerror(errno));
    if (!file_read_all(fd, GMON_LIMIT_MIB, &now, err))
        return false;
    AUTO_FREE uint8_t *before = draft->original.data;
    bool is_current =
        draft->finished.size && now.size == draft->original.size && memcmp(now.data, before, now.size) == 0;
    draft->original = now;
    if (is_current)
        return true;
    buffer_free(&draft->finished);
    if (!has_header(now.data, now.size, finishing->run_id))
        return error_set(err, "another run has replaced it; give each run a file of its own with -o");
    struct gmon_file *file;
    if (!gmon_decode(now.data, now.size, (struct gmon_target){.pointer_size = 8}, &file, err))
        return false;
    encode_finished(path, finishing, file, draft);
    gmon_file_free(file);
    return true;
}

static bool replace_under_lock(const char *path, const struct finishing *finishing, struct draft *draft,
                               struct error *err)
{
    AUTO_FREE char *resolved = realpath(path, NULL);
    AUTO_FREE char *folder_path = folder_of(resolved ? resolved : path);
    AUTO_CLOSE int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!lock_folder(folder))
        return error_set(err, "%s: another process keeps its folder locked", path);
    if (!update_draft(path, finishing, draft, err))
        return error_prefix(err, path);
    if (draft->finished.failed)
        return error_set(err, "%s: out of memory", path);
    return file_replace(path, draft->finished.data, draft->finished.size, err);
}

bool finish_file(const char *path, const struct finishing *finishing, bool *is_rank, struct error *err)
{
    // Looking up lines is slow, so it is done first, without keeping other processes from saving. A failure
    // here may come from a save in progress; the second try decides.
    struct draft draft = {0};
    update_draft(path, finishing, &draft, err);
    bool finished = replace_under_lock(path, finishing, &draft, err);
    *is_rank = draft.is_rank;
    free(draft.original.data);
    buffer_free(&draft.finished);
    return finished;
}
