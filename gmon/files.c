#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns 0 or an errno value. The caller frees bytes->data either way.
static int read_up_to(int fd, size_t capacity, size_t limit, struct file_bytes *bytes)
{
    for (;; capacity = capacity > limit / 2 ? limit + 1 : 2 * capacity) {
        uint8_t *data = realloc(bytes->data, capacity);
        if (!data)
            return ENOMEM;
        bytes->data = data;
        while (bytes->size < capacity) {
            ssize_t got = TEMP_FAILURE_RETRY(read(fd, data + bytes->size, capacity - bytes->size));
            if (got <= 0) {
                data[bytes->size] = 0;
                return got < 0 ? errno : 0;
            }
            bytes->size += (size_t)got;
        }
        if (bytes->size > limit)
            return EFBIG;
    }
}

bool file_read_all(int fd, size_t limit_mib, struct file_bytes *out, struct error *err)
{
    size_t limit = limit_mib << 20;
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    struct file_bytes bytes = {0};
    int failure = expected > limit ? EFBIG : read_up_to(fd, expected + 1, limit, &bytes);
    if (!failure) {
        *out = bytes;
        return true;
    }
    free(bytes.data);
    if (failure == EFBIG)
        return error_set(err, "larger than the limit of %zu MiB", limit_mib);
    return error_set(err, "%s", strerror(failure));
}

static bool starts_with(const uint8_t *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

bool file_load(const char *path, size_t limit_mib, struct file_bytes *out, struct error *err)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, "%s: %s", path, strerror(errno));
    bool loaded = file_read_all(fd, limit_mib, out, err);
    close(fd);
    return loaded || error_prefix(err, path);
}

enum file_kind file_kind_of_bytes(const uint8_t *data, size_t size)
{
    static const char *const programs[] = {"\177ELF",   "MZ\x90", "MZx", "\xcf\xfa\xed\xfe",
                                           "!<arch>\n", "#!/",    "#! /"};
    static const char *const bsd44_versions[] = {"\x79\x18\x05\x00", "\x00\x05\x18\x79"};
    if (starts_with(data, size, "gmon"))
        return FILE_PROFILE;
    // The version follows two pointers and a size.
    for (size_t at = 12; at <= 20 && at + 4 <= size; at += 8)
        if (memcmp(data + at, bsd44_versions[0], 4) == 0 || memcmp(data + at, bsd44_versions[1], 4) == 0)
            return FILE_PROFILE;
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (starts_with(data, size, programs[i]))
            return FILE_PROGRAM;
    return FILE_OTHER;
}

static bool names_source(const char *path)
{
    static const char pattern[] =
        "*@(.c|.h|.cc|.hh|.cpp|.hpp|.cxx|.hxx|.c++|.tcc|.inl|.cu|.cuh|.s|.asm|.f|.for|"
        ".f[0-9][0-9]|.mk|.cmake|makefile|cmakelists.txt)";
    char target[PATH_MAX];
    return fnmatch(pattern, realpath(path, target) ? target : path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

enum file_kind file_kind_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FILE_ABSENT;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? FILE_FOLDER : FILE_SPECIAL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return status.st_mode & S_IXUSR ? FILE_PROGRAM : FILE_OTHER;
    uint8_t head[24];
    ssize_t size = read(fd, head, sizeof head);
    close(fd);
    enum file_kind kind = file_kind_of_bytes(head, size > 0 ? (size_t)size : 0);
    return kind == FILE_OTHER && size > 0 && names_source(path) ? FILE_SOURCE : kind;
}

const char *file_kind_name(enum file_kind kind)
{
    static const char *const names[FILE_OTHER + 1] = {[FILE_PROGRAM] = "program",
                                                      [FILE_PROFILE] = "profile",
                                                      [FILE_SOURCE] = "source file",
                                                      [FILE_FOLDER] = "folder"};
    return names[kind] ? names[kind] : "file";
}

// These return 0 or an errno value.
static int write_and_close(int fd, const uint8_t *data, size_t size, const mode_t *mode)
{
    int failure = 0;
    for (size_t done = 0; done < size && !failure;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, data + done, size - done));
        if (written <= 0)
            failure = written < 0 ? errno : ENOSPC;
        else
            done += (size_t)written;
    }
    if (mode)
        fchmod(fd, *mode); // Some file systems have no modes.
    return close(fd) != 0 && !failure ? errno : failure;
}

static mode_t mode_for(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_mode & 0666;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int write_and_rename(const char *path, const void *data, size_t size)
{
    char temporary[PATH_MAX];
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    if (snprintf(temporary, sizeof temporary, "%.*s.hprof-XXXXXX", folder_length, path) >= PATH_MAX)
        return ENAMETOOLONG;
    mode_t mode = mode_for(path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int failure = write_and_close(fd, data, size, &mode);
    if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}

// Signals wait, so that Ctrl-C leaves no temporary file.
static int replace_uninterrupted(const char *path, const void *data, size_t size)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    char target[PATH_MAX];
    int failure = write_and_rename(realpath(path, target) ? target : path, data, size);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static int write_in_place(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? errno : write_and_close(fd, data, size, NULL);
}

bool file_replace(const char *path, const void *data, size_t size, struct error *err)
{
    enum file_kind kind = file_kind_of(path);
    if (kind == FILE_PROGRAM || kind == FILE_SOURCE)
        return error_set(err, "%s: is a %s, and is left as it is; choose another name", path,
                         file_kind_name(kind));
    int failure = kind == FILE_SPECIAL || kind == FILE_FOLDER ? write_in_place(path, data, size)
                                                              : replace_uninterrupted(path, data, size);
    return !failure || error_set(err, "%s: cannot write: %s", path, strerror(failure));
}
