// env.c: `hprof env` prints the shell commands after which cc -pg links hprof's runtime.
#include "analyzer/cli/commands.h"
#include "analyzer/record/installation.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <paths.h>

static const struct search_path {
    const char *variable, *folder;
    const char *if_unset;
} search_paths[] = {
    {"LIBRARY_PATH", "lib/hprof/lib", ""},  // Where gcc looks for gcrt1.o,
    {"COMPILER_PATH", "lib/hprof/lib", ""}, // and where clang does.
    {"PKG_CONFIG_PATH", "lib/pkgconfig", ""},
    {"PATH", "lib/hprof/bin", _PATH_DEFPATH},
};

enum { SEARCH_PATH_COUNT = sizeof search_paths / sizeof *search_paths };

// An empty element means the current folder, so it is spelled out.
static char *put_first(const char *folder, const char *list)
{
    AUTO_FREE char *elements = xstrdup(list);
    char *result = xmalloc(strlen(folder) + 2 * strlen(list) + 3), *end = stpcpy(result, folder);
    for (char *rest = *list ? elements : NULL, *element; (element = strsep(&rest, ":"));)
        if (strcmp(element, folder) != 0)
            end = stpcpy(stpcpy(end, ":"), *element ? element : ".");
    return result;
}

static bool add_command(char **script, const struct search_path *path, struct error *err)
{
    AUTO_FREE char *folder = installation_find(path->folder, err);
    if (!folder)
        return false;
    if (strchr(folder, ':'))
        return error_set(err, "%s: a search path cannot hold a colon; move hprof, or use hprof run", folder);
    const char *before = getenv(path->variable);
    AUTO_FREE char *list = put_first(folder, before ? before : path->if_unset);
    AUTO_FREE char *word = text_shell_word(list);
    // The semicolon is for `eval $(hprof env)` without quotes, which joins the lines.
    *script = reconcat(*script, *script, "export ", path->variable, "=", word, ";\n", NULL);
    return true;
}

static bool env(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count)
        return error_usage(err, "env takes no arguments; write: eval \"$(hprof env)\"");
    AUTO_FREE char *script = xstrdup("");
    for (size_t i = 0; i < SEARCH_PATH_COUNT; i++)
        if (!add_command(&script, &search_paths[i], err))
            return false;
    fputs(script, stdout);
    if (isatty(STDOUT_FILENO))
        puts("# Nothing has changed yet. To apply this, write: eval \"$(hprof env)\"");
    return true;
}

const struct command env_command = {
    .name = "env",
    .usage = "",
    .summary = "print shell commands after which cc -pg links hprof's runtime",
    .details = "They also make pkg-config find hprof, and gprof run it.\n"
               "Programs that were linked earlier must be linked again.",
    .example = "eval \"$(hprof env)\"",
    .run = env,
};
