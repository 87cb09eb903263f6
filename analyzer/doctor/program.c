// What a program's file tells of how it was compiled and linked. The program is never run.
#include "analyzer/doctor/doctor.h"
#include "analyzer/record/outside.h"
#include "analyzer/record/preload.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/text.h"

static void examine_compiler(struct diagnosis *diagnosis, struct module *module)
{
    struct module_build build = module_build(module);
    bool is_plain = build.optimization && strcmp(build.optimization, "-O0") == 0;
    const char *remedy = is_plain ? "to measure the code that you would ship, compile with -O2" : NULL;
    if (build.compiler && !build.optimization && module_info(module)->has_debug_info)
        remedy = "to have the flags recorded, compile with -grecord-gcc-switches";
    diagnosis_add(diagnosis, "compiler", remedy ? FINDING_NOTE : FINDING_OK, remedy, "%s%s%s",
                  build.compiler ? build.compiler : "unknown", build.optimization ? " " : "",
                  build.optimization ? build.optimization : "");
}

static void examine_names(struct diagnosis *diagnosis, struct module *module)
{
    const struct module_info *info = module_info(module);
    if (info->is_stripped)
        diagnosis_add(diagnosis, "symbols", FINDING_PROBLEM, "link without -s, and do not run strip",
                      "stripped, so functions show as addresses");
    else
        diagnosis_add(diagnosis, "symbols", FINDING_OK, NULL, "present, so functions have names");
    if (module_debug_problem(module))
        diagnosis_add(diagnosis, "debug-info", FINDING_PROBLEM, NULL, "cannot all be read: %s",
                      module_debug_problem(module));
    else if (info->has_debug_info)
        diagnosis_add(diagnosis, "debug-info", FINDING_OK, NULL,
                      "built with -g, so reports show source lines");
    else
        diagnosis_add(diagnosis, "debug-info", FINDING_PROBLEM, "compile with -g",
                      "none, so reports show no source lines and no inlined functions");
}

static void examine_counting(struct diagnosis *diagnosis, struct module *module)
{
    const struct module_info *info = module_info(module);
    if (!info->calls_mcount && !info->calls_cyg_hooks && !info->has_blocks) {
        diagnosis_add(diagnosis, "calls", info->starts_profiling ? FINDING_PROBLEM : FINDING_NOTE,
                      "compile every file with -pg, and link with -pg too", "%s, so calls are not counted",
                      info->starts_profiling ? "linked with -pg but compiled without it"
                                             : "built without -pg");
        return;
    }
    const char *flag = info->has_blocks        ? "`hprof instrument`"
                       : info->calls_cyg_hooks ? "-finstrument-functions"
                                               : "-pg",
               *example = NULL;
    size_t count, uncounted = 0;
    const struct symbol *symbols = module_symbols(module, &count);
    SLICE_EACH (symbol, symbols, count) {
        // Parts that the compiler split off have a dot in their names, and need no hook.
        if (symbol->is_plt || strchr(symbol->name, '.') || code_is_instrumented(module, symbol) != CODE_NO)
            continue;
        const struct source_function *function = module_function_at(module, symbol->start);
        if (function && !function->is_system && !uncounted++)
            example = function->name;
    }
    AUTO_FREE char *remedy = concat("compile every file with ", flag, NULL);
    if (uncounted)
        diagnosis_add(diagnosis, "calls", FINDING_NOTE, remedy,
                      "counted with %s, but not in %zu function%s, such as %s", flag, uncounted,
                      uncounted == 1 ? "" : "s", example);
    else
        diagnosis_add(diagnosis, "calls", FINDING_OK, NULL, "counted, with %s", flag);
}

static void examine_inlining(struct diagnosis *diagnosis, struct module *module)
{
    const struct module_info *info = module_info(module);
    if (!(info->calls_mcount || info->has_blocks) || info->calls_cyg_hooks || !info->has_debug_info)
        return;
    AUTO_FREE char *names = module_inlined_names(module);
    size_t count = 0;
    for (const char *at = names; (at = strchr(at, '\n')); at++)
        count++;
    if (count)
        diagnosis_add(diagnosis, "inlining", FINDING_NOTE, "for exact counts, compile with -fno-inline",
                      "%zu function%s inlined, such as %.*s; inlined calls are timed, but not counted", count,
                      count == 1 ? " is" : "s are", (int)strcspn(names, "\n"), names);
    else
        diagnosis_add(diagnosis, "inlining", FINDING_OK, NULL, "none of your functions is inlined");
}

static void examine_linking(struct diagnosis *diagnosis, const struct module_info *info, const char *path)
{
    AUTO_FREE char *relative = concat(strchr(path, '/') ? "" : "./", path, NULL);
    AUTO_FREE char *word = text_shell_word(relative);
    AUTO_FREE char *run = concat("hprof run ", word, NULL);
    const char *obstacle = preload_obstacle(path);
    if (!info->is_program)
        diagnosis_add(diagnosis, "runtime", FINDING_OK, NULL, "not a program; profile one that uses it");
    else if (info->has_runtime)
        diagnosis_add(diagnosis, "runtime", FINDING_OK, NULL,
                      "hprof's is linked in, so every run writes gmon.out");
    else if (!info->is_elf)
        diagnosis_add(diagnosis, "runtime", FINDING_NOTE, NULL,
                      "for another system; hprof reads the gmon.out from there");
    else if (obstacle && outside_suits(path))
        diagnosis_add(diagnosis, "runtime", FINDING_NOTE, run,
                      "none, and the program is static, so it is sampled from outside, without counts");
    else if (obstacle)
        diagnosis_add(diagnosis, "runtime", FINDING_PROBLEM, NULL, "the program %s", obstacle);
    else if (info->starts_profiling)
        diagnosis_add(diagnosis, "runtime", FINDING_NOTE, run,
                      "glibc's, so a plain run misses libraries and stacks");
    else
        diagnosis_add(diagnosis, "runtime", info->calls_mcount ? FINDING_PROBLEM : FINDING_NOTE, run,
                      "%s, so a plain run writes no gmon.out",
                      info->calls_mcount ? "compiled with -pg but linked without it" : "none");
    if (info->uses_asan)
        diagnosis_add(diagnosis, "sanitizer", FINDING_NOTE, "build without -fsanitize=address",
                      "AddressSanitizer's checks will take much of the time");
}

bool doctor_examine_program(struct diagnosis *diagnosis, const char *name, struct error *err)
{
    AUTO_FREE char *found = access(name, F_OK) == 0 ? NULL : preload_find_program(name);
    const char *path = found ? found : name;
    struct module *module;
    if (!module_open(path, &module, err))
        return false;
    diagnosis->topic = "program";
    diagnosis->program = text_clean(path);
    examine_compiler(diagnosis, module);
    examine_names(diagnosis, module);
    examine_counting(diagnosis, module);
    examine_inlining(diagnosis, module);
    examine_linking(diagnosis, module_info(module), path);
    module_free(module);
    return true;
}
