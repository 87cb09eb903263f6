// symbols_fixture.h: builds the programs of tests/programs/symbols in a temporary folder, and opens them.
#pragma once
#include "analyzer/symbols/module.h"
#include "analyzer/util/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Commands run in the folder, and find the sources under $SOURCES.
static inline int enter_folder(void **state)
{
    AUTO_FREE char *here = realpath(__FILE__, NULL);
    (void)state;
    AUTO_FREE char *folder = concat(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "/hprof-test-XXXXXX", NULL);
    if (!here || !mkdtemp(folder))
        return -1;
    AUTO_FREE char *sources =
        xasprintf("%.*sprograms/symbols", (int)(lbasename(here) - here - strlen("unit/")), here);
    // After `hprof env` these would link the runtime into programs that are meant to lack it.
    return unsetenv("LIBRARY_PATH") || unsetenv("COMPILER_PATH") || setenv("SOURCES", sources, 1) ||
           setenv("FOLDER", folder, 1) || chdir(folder);
}

static inline int remove_folder(void **state)
{
    (void)state;
    return chdir("/") || system("rm -r \"$FOLDER\"");
}

PRINTF_LIKE(1, 2) static inline void shell(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_FREE char *command = xvasprintf(format, values);
    va_end(values);
    if (system(command) != 0)
        fail_msg("failed: %s", command);
}

// Skips the test unless the first word of the command is installed.
static inline void require(const char *command)
{
    char *probe = xasprintf("set -- %s; command -v \"$1\" >/dev/null", command);
    int status = system(probe);
    free(probe);
    if (status != 0)
        skip();
}

static inline struct module *open_module(const char *path)
{
    struct module *module = NULL;
    struct error err;
    if (!module_open(path, &module, &err))
        fail_msg("%s", err.text);
    return module;
}

// Leaves the program as prog.exe, a name that no compiler changes.
static inline struct module *build(const char *compiler, const char *source)
{
    require(compiler);
    shell("%s \"$SOURCES/%s\" -o prog.exe", compiler, source);
    return open_module("prog.exe");
}

static inline struct symbol symbol_named(struct module *module, const char *name)
{
    const struct symbol *symbol = module_symbol_named(module, name);
    if (!symbol)
        fail_msg("no symbol %s", name);
    return symbol ? *symbol : (struct symbol){0};
}

static inline const struct source_function *function_of(struct module *module, const char *symbol)
{
    const struct source_function *function = module_function_at(module, symbol_named(module, symbol).start);
    assert_non_null(function);
    return function;
}

// The first line of a source that holds the text.
static inline uint32_t line_of(const char *source, const char *text)
{
    AUTO_FREE char *path = concat(getenv("SOURCES"), "/", source, NULL);
    AUTO_FCLOSE FILE *file = fopen(path, "r");
    char line[256];
    for (uint32_t number = 1; file && fgets(line, sizeof line, file); number++)
        if (strstr(line, text))
            return number;
    fail_msg("%s has no line with %s", source, text);
    return 0;
}

// A test that is run once for each compiler command, and named after it.
#define WITH(test, command)                           \
    {                                                 \
#test ": " command, test, NULL, NULL, command \
    }
