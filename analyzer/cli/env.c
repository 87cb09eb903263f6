// env.c: `hprof env` prints the shell commands after which cc -pg links hprof's runtime.
#include "analyzer/cli/commands.h"
#include "analyzer/record/installation.h"
#include "analyzer/util/shell.h"
#include "analyzer/util/text.h"

#include <paths.h>

static const struct search_path {
    const char *variable, *folder;
    bool keeps_its_place; // It may be /usr/bin, which must not overtake the user's folders.
} search_paths[] = {
    {"LIBRARY_PATH", "lib/hprof/lib", false},  // Where gcc looks for gcrt1.o,
    {"COMPILER_PATH", "lib/hprof/lib", false}, // and where clang does.
    {"CPATH", "lib/hprof/include", false},
    {"PKG_CONFIG_PATH", "lib/pkgconfig", false},
    {"PATH", "bin", true}, // man and CMake find the rest of the tree from here.
    {"PATH", "lib/hprof/bin", false},
};

// Each command ends in a semicolon, for an eval that joins the lines.
static const struct shell {
    const char *name, *before_variable, *before_value;
    char *(*word)(const char *text);
    const char *use;
} shells[] = {
    {"sh", "export ", "=", text_shell_word, "eval \"$(hprof env)\""},
    {"csh", "setenv ", " ", shell_escaped, "eval \"`hprof env --shell=csh`\""},
    {"fish", "set -gx ", " ", shell_escaped, "hprof env --shell=fish | source"},
    {"module", "prepend-path ", " ", shell_escaped, "hprof env --shell=module >MODULEFILES/hprof"},
};

static bool is_same_folder(const char *real_path, const char *other)
{
    AUTO_FREE char *other_real = *other == '/' ? realpath(other, NULL) : NULL;
    return other_real && strcmp(real_path, other_real) == 0;
}

// An empty element means the current folder, so it is spelled out.
static void put_first(const struct search_path *path, const char *folder)
{
    const char *before = getenv(path->variable) ?: strcmp(path->variable, "PATH") == 0 ? _PATH_DEFPATH : "";
    AUTO_FREE char *elements = xstrdup(before);
    AUTO_FREE char *result = xmalloc(strlen(folder) + 2 * strlen(before) + 3);
    char *end = stpcpy(result, folder);
    for (char *rest = *before ? elements : NULL, *element; (element = strsep(&rest, ":"));) {
        if (path->keeps_its_place && is_same_folder(folder, element))
            return;
        if (strcmp(element, folder) != 0)
            end = stpcpy(stpcpy(end, ":"), *element ? element : ".");
    }
    setenv(path->variable, result, 1);
}

static bool add_command(char **script, const struct shell *shell, const struct search_path *path,
                        struct error *err)
{
    AUTO_FREE char *folder = installation_find(path->folder, err);
    if (!folder)
        return false;
    if (strpbrk(folder, ":\n"))
        return error_set(
            err, "%s: a search path cannot hold a colon or a line break; move hprof, or use hprof run",
            folder);
    // A module file is read later, in other people's environments, so it names only the folder.
    bool is_module = strcmp(shell->name, "module") == 0;
    put_first(path, folder);
    if (path->keeps_its_place && !is_module)
        return true; // The next row prints the same variable.
    AUTO_FREE char *word = shell->word(is_module ? folder : getenv(path->variable));
    if (is_module && !**script)
        *script =
            reconcat(*script, "#%Module1.0\nmodule-whatis {hprof " HPROF_VERSION ", a profiler}\n", NULL);
    *script = reconcat(*script, *script, shell->before_variable, path->variable, shell->before_value, word,
                       ";\n", NULL);
    return true;
}

static const struct shell *shell_named(const char *name)
{
    name = strcmp(name, "bash") == 0 || strcmp(name, "zsh") == 0 ? "sh"
           : strcmp(name, "tcsh") == 0                           ? "csh"
                                                                 : name;
    for (size_t i = 0; i < ARRAY_SIZE(shells); i++)
        if (strcmp(name, shells[i].name) == 0)
            return &shells[i];
    return NULL;
}

static bool env(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count)
        return error_usage(err, "env takes no arguments; name a shell as in: hprof env --shell=fish");
    const char *name = option_value(arguments, "shell") ?: "sh";
    const struct shell *shell = shell_named(name);
    if (!shell)
        return error_usage(err, "--shell needs sh, csh, fish or module, not \"%s\"", name);
    AUTO_FREE char *script = xstrdup("");
    for (size_t i = 0; i < ARRAY_SIZE(search_paths); i++)
        if (!add_command(&script, shell, &search_paths[i], err))
            return false;
    fputs(script, stdout);
    if (isatty(STDOUT_FILENO))
        printf("# Nothing has changed yet. To apply this, write: %s\n", shell->use);
    return true;
}

static const struct option_spec own_options[] = {{0, "shell", "NAME",
                                                  "sh (the default), csh, fish, or module for a module file",
                                                  .choices = "sh bash zsh csh tcsh fish module"},
                                                 {0}};

const struct command env_command = {
    .name = "env",
    .usage = "[--shell=NAME]",
    .summary = "print shell commands after which cc -pg links hprof's runtime",
    .details = "They also let the shell, man, pkg-config and CMake find hprof, and make gprof run it.\n"
               "Programs that were linked earlier must be linked again.",
    .example = "eval \"$(hprof env)\"\n"
               "eval \"`hprof env --shell=csh`\"\n"
               "hprof env --shell=fish | source",
    .options = {own_options},
    .run = env,
};
