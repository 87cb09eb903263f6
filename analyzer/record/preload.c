#include "analyzer/record/preload.h"
#include "analyzer/observe/observer.h"
#include "analyzer/record/installation.h"
#include "analyzer/record/outside.h"
#include "analyzer/simulate/request.h"
#include "analyzer/symbols/module.h"
#include "analyzer/util/memory.h"
#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <sys/stat.h>

static void put_first(const char *variable, const char *element)
{
    const char *before = getenv(variable);
    if (before && strstr(before, element))
        return;
    AUTO_FREE char *value = before && *before ? concat(element, ":", before, NULL) : xstrdup(element);
    setenv(variable, value, 1);
}

bool preload_library(const char *name, struct error *err)
{
    AUTO_FREE char *library = installation_find(name, err);
    if (!library)
        return false;
    // LD_PRELOAD has no quoting, so an awkward path is reached through a descriptor that stays open here.
    if (strpbrk(library, " :$")) {
        int fd = open(library, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return error_set(err, "%s: %s", library, strerror(errno));
        free(library);
        library = xasprintf("/proc/%d/fd/%d", getpid(), fd);
    }
    put_first("LD_PRELOAD", library);
    return true;
}

bool preload_runtime(struct error *err)
{
    if (simulation_is_wanted(NULL))
        return true;
    if (!preload_library("lib/hprof/libhprof-preload.so", err))
        return false;
    // AddressSanitizer otherwise stops a program whose first library is not its own. Any child may use it.
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

char *preload_find_program(const char *name)
{
    if (strchr(name, '/'))
        return xstrdup(name);
    const char *list = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(list ? list : _PATH_DEFPATH);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char *path = concat(*folder ? folder : ".", "/", name, NULL);
        if (access(path, X_OK) == 0 && file_kind_of(path) != FILE_FOLDER)
            return path;
        free(path);
    }
    return NULL;
}

static bool changes_identity(const char *program)
{
    struct stat status;
    return stat(program, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                           (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

#define STATIC "is statically linked, so hprof cannot load the runtime into it; link it without -static, "
static const char static_with_hooks[] = STATIC "or again after eval \"$(hprof env)\"";
static const char static_without_hooks[] = STATIC "or with -pg after eval \"$(hprof env)\"";
static const char uses_musl[] =
    "is linked with musl, and hprof's runtime needs glibc; build it with the system's usual compiler";

bool preload_is_loader_obstacle(const char *obstacle)
{
    return obstacle == static_with_hooks || obstacle == static_without_hooks || obstacle == uses_musl;
}

const char *preload_obstacle(const char *program)
{
    struct module *module;
    struct error ignored; // A script is no module, and exec reports every real problem.
    if (file_kind_of(program) != FILE_PROGRAM || access(program, X_OK) != 0 ||
        !module_open(program, &module, &ignored))
        return NULL;
    struct module_info info = *module_info(module);
    module_free(module);
    if (!info.is_program || !info.is_elf || simulation_is_wanted(NULL))
        return NULL;
    if (changes_identity(program))
        return "is setuid or setgid, so hprof run cannot profile it; run a plain copy";
    if (info.pointer_size != sizeof(void *) && info.starts_profiling)
        return "is a 32-bit program, which hprof's runtime does not support; run it directly, "
               "and it writes a classic gmon.out";
    if (info.pointer_size != sizeof(void *))
        return "is a 32-bit program, which hprof's runtime does not support; build it with -pg and run it "
               "directly";
    if (info.is_static && !info.has_runtime)
        return info.starts_profiling ? static_with_hooks : static_without_hooks;
    return outside_loader_of(program) == LOADER_MUSL ? uses_musl : NULL;
}

bool preload_check_program(const char *name, struct error *err)
{
    AUTO_FREE char *program = preload_find_program(name);
    const char *obstacle = program ? preload_obstacle(program) : NULL;
    return !obstacle || outside_suits(program) || error_set(err, "%s %s", name, obstacle);
}

bool preload_join_run(const struct run_identity *identity, struct error *err)
{
    struct buffer text = {0};
    run_identity_format(identity, &text);
    bool is_set = !text.failed && setenv(RUN_VARIABLE, (const char *)text.data, 1) == 0;
    buffer_free(&text);
    observer_announce();
    return is_set || error_set(err, "out of memory");
}
