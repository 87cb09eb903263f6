#include "analyzer/record/simulated.h"
#include "analyzer/record/finish.h"
#include "analyzer/record/preload.h"
#include "analyzer/simulate/simulation.h"
#include "analyzer/symbols/module.h"
#include "analyzer/util/text.h"
#include "gmon/encode.h"
#include "gmon/files.h"
#include "gmon/read.h"
#include "valgrind/preload.h"

#include <errno.h>

// Valgrind would report these too, but with no remedy and no status of its own.
static bool check_program(const char *name, struct module_info *info, struct error *err)
{
    AUTO_FREE char *program = preload_find_program(name);
    if (!program || access(program, X_OK) != 0)
        return child_cannot_execute(name, program ? errno : ENOENT, err);
    if (file_kind_of(program) == FILE_FOLDER)
        return child_cannot_execute(name, EACCES, err);
    struct module *module;
    struct error ignored; // A script is no module.
    *info = (struct module_info){.pointer_size = sizeof(void *)};
    if (file_kind_of(program) == FILE_PROGRAM && module_open(program, &module, &ignored)) {
        *info = *module_info(module);
        module_free(module);
    }
    return !info->uses_asan ||
           error_set(err,
                     "%s: Valgrind cannot run a program built with -fsanitize=address\nBuild it without.",
                     name);
}

// Where hprof's library cannot be loaded, glibc's sampler is held off by blocking its signal.
static bool prepare(const char *name, struct supervisor *supervisor, uint64_t *code_size, struct error *err)
{
    AUTO_FREE char *valgrind = preload_find_program("valgrind");
    if (!valgrind)
        return error_set(
            err, "--simulate needs Valgrind, which is not on PATH\nPlease " SIMULATION_INSTALL_HINT ".");
    struct module_info info = {0};
    if (!check_program(name, &info, err))
        return false;
    *code_size = info.code_end - info.code_start;
    // A runtime that is linked in then does not start. One of an older release must at least not join the
    // run.
    setenv(RUN_SIMULATED_VARIABLE, "1", 1);
    unsetenv(RUN_VARIABLE);
    for (size_t i = 0; i < RUN_OPTION_COUNT; i++)
        unsetenv(run_options[i].variable);
    if (!info.is_static && info.pointer_size == sizeof(void *))
        return preload_library(PRELOAD_SIMULATION_LIBRARY, err);
    if (info.starts_profiling)
        sigaddset(&supervisor->inherited_mask, SIGPROF);
    return true;
}

static bool save(struct simulation *simulation, const struct child_end *end,
                 const struct run_identity *identity, struct error *err)
{
    struct gmon_outcome outcome = finish_outcome(end);
    struct gmon_file *file;
    if (!simulation_gather(simulation, &outcome, &file, err))
        return false;
    if (!file)
        return true;
    file->run_id = identity->id;
    bool saved = gmon_save_plain(identity->path, file, err);
    gmon_file_free(file);
    return saved;
}

bool simulated_run(const struct supervisor *supervisor, char **command, uint64_t timeout_ms,
                   const struct run_identity *identity, struct child_end *out, struct error *err)
{
    struct simulation_request request;
    struct simulation *simulation;
    struct supervisor adjusted = *supervisor;
    uint64_t code_size = 0;
    simulation_is_wanted(&request);
    if (!prepare(command[0], &adjusted, &code_size, err) ||
        !simulation_begin(&request, command, code_size, &simulation, err))
        return false;
    // A gmon.out that glibc still writes must not replace the user's.
    setenv("GMON_OUT_PREFIX", simulation_waste_path(simulation), 1);
    bool ok = child_run(&adjusted, simulation_command(simulation), timeout_ms, out, err) &&
              (!out->pid || save(simulation, out, identity, err));
    simulation_free(simulation);
    return ok;
}
