#include "analyzer/instrument/launcher.h"
#include "analyzer/instrument/assembler.h"
#include "analyzer/instrument/cpu.h"
#include "analyzer/instrument/tool.h"
#include "analyzer/record/installation.h"
#include "analyzer/util/text.h"

// What the compiler's driver would do with the user's arguments. Asking it spares us from knowing them all.
struct intent {
    bool is_clang;
    bool is_other_cpu;
    bool makes_code;    // It assembles, or links and so may optimise at link time.
    bool links_program; // With glibc, as the runtime needs.
    bool emits_bitcode; // clang's link-time optimisation, which uses no assembler.
};

static char **skip_wrappers(char **command)
{
    static const char *const wrappers[] = {"ccache", "sccache", "distcc", "icecc"};
    for (size_t i = 0; command[1] && i < ARRAY_SIZE(wrappers); i++)
        if (strcmp(lbasename(*command), wrappers[i]) == 0)
            return skip_wrappers(command + 1);
    return command;
}

static char *ask(char **compiler, bool with_arguments, const char *question)
{
    word_list command = {0};
    ARRAY_PUSH(command, *compiler);
    ARRAY_PUSH(command, question);
    if (with_arguments)
        words_append(&command, compiler + 1);
    char *answer = tool_output(&command, -1);
    free(command.items);
    return answer;
}

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static bool has_word_with(char **words, const char *part)
{
    while (*words && !strstr(*words, part))
        words++;
    return *words;
}

static void read_planned_command(char **words, struct intent *intent)
{
    const char *tool = lbasename(*words);
    bool links = strcmp(tool, "collect2") == 0 || strcmp(tool, "ld") == 0 || starts_with(tool, "ld.") ||
                 ends_with(tool, "-ld") || strstr(tool, "-ld.") || strcmp(tool, "mold") == 0;
    bool assembles = strcmp(tool, "as") == 0 || ends_with(tool, "-as") || has_word(words, "-emit-obj");
    intent->makes_code |= links || assembles;
    intent->emits_bitcode |= has_word(words, "-emit-llvm-bc") && has_word_with(words, "-flto");
    intent->is_other_cpu |= has_word(words, "--32") || has_word(words, "--x32") ||
                            has_word(words, "elf_i386") || has_word(words, "elf32_x86_64");
    intent->links_program |= links && has_word(words, "-lc") && has_word_with(words, "crt1.o") &&
                             !has_word_with(words, "/ld-musl-");
}

// In the answer to -###, each command has a line that starts with a space.
static struct intent read_intent(char *plan)
{
    struct intent intent = {0};
    for (char *line; (line = strsep(&plan, "\n"));) {
        char **words = *line == ' ' ? buildargv(line) : NULL;
        if (words && *words)
            read_planned_command(words, &intent);
        else if (starts_with(line, "Target: "))
            intent.is_other_cpu |= !starts_with(line, "Target: " CPU_TARGET) || !strstr(line, "linux");
        else if (starts_with(line, "InstalledDir: "))
            intent.is_clang = true;
        freeargv(words);
    }
    return intent;
}

// -pg would count each call a second time, at a higher cost.
static void drop_pg(char **words)
{
    char **kept = words;
    for (; *words; words++)
        if (strcmp(*words, "-pg") != 0)
            *kept++ = *words;
    *kept = NULL;
}

static bool name_real_assembler(char **compiler, struct error *err)
{
    AUTO_FREE char *path = ask(compiler, false, "-print-prog-name=as");
    if (!path)
        return error_set(
            err, "%s does not say which assembler it uses; use gcc or clang, or compile with -pg", *compiler);
    path[strcspn(path, "\n")] = 0;
    setenv(ASSEMBLER_VARIABLE, path, 1);
    return true;
}

// Through the environment, so that a run that only preprocesses finds hprof.h too.
static bool offer_header(struct error *err)
{
    AUTO_FREE char *folder = installation_find("lib/hprof/include", err);
    const char *earlier = getenv("CPATH") ?: "";
    AUTO_FREE char *path = folder ? concat(earlier, *earlier ? ":" : "", folder, NULL) : NULL;
    return path && setenv("CPATH", path, 1) == 0;
}

// Ours come first, so that the user's own -g0 or -g3 wins, and no -B of theirs hides our assembler.
static bool run_instrumenting(char **command, char **compiler, struct intent intent,
                              enum instrument_mode mode, struct error *err)
{
    AUTO_FREE char *stage = installation_find("lib/hprof/instrument/as", err);
    AUTO_FREE char *runtime = stage ? installation_find("lib/hprof/lib", err) : NULL;
    if (!runtime || !name_real_assembler(compiler, err))
        return false;
    AUTO_FREE char *find_stage = xasprintf("-B%.*s", (int)(lbasename(stage) - stage), stage);
    AUTO_FREE char *choose_mode = concat("-Wa,", assembler_option(mode), NULL);
    AUTO_FREE char *find_runtime = concat("-L", runtime, NULL);

    word_list words = {0};
    while (command <= compiler)
        ARRAY_PUSH(words, *command++);
    words_append(&words, (char *[]){"-g", NULL});
    if (!intent.emits_bitcode)
        words_append(&words, (char *[]){find_stage, choose_mode, NULL});
    words_append(&words, command);
    // The GNU assembler would warn of harmless things in clang's text, such as a prefix on a line of its own.
    if (intent.is_clang && !intent.emits_bitcode)
        words_append(&words, (char *[]){"-fno-integrated-as", "-Wa,--no-warn", "-Qunused-arguments", NULL});
    // The export lets libraries that are loaded later find the runtime.
    if (intent.links_program)
        words_append(&words,
                     (char *[]){find_runtime, "-lhprof", "-Wl,--export-dynamic-symbol=__hprof_add_blocks",
                                "-Wl,--export-dynamic-symbol=__hprof_remove_blocks", NULL});
    bool ok = tool_execute(&words, err);
    free(words.items);
    return ok;
}

bool launcher_run(char **command, enum instrument_mode mode, struct error *err)
{
    if (operation_obstacle)
        return error_set(err, "%s\nTo count calls, compile with -pg.", operation_obstacle);
    if (!offer_header(err))
        return false;
    drop_pg(command);
    char **compiler = skip_wrappers(command);
    AUTO_FREE char *plan = ask(compiler, true, "-###");
    struct intent intent = read_intent(plan);
    if (intent.is_other_cpu && intent.makes_code)
        return error_set(err,
                         "instrument works only on " CPU_NAME " Linux code, and %s makes other code here; "
                         "compile with -pg to count calls",
                         *compiler);
    if (intent.emits_bitcode)
        text_warn(
            "clang's -flto uses no assembler, so this code is sampled but not counted; leave out -flto");
    if (intent.makes_code)
        return run_instrumenting(command, compiler, intent, mode, err);

    // It only preprocesses or answers a question, or its arguments are wrong and it will say how.
    word_list words = {0};
    words_append(&words, command);
    bool ok = tool_execute(&words, err);
    free(words.items);
    return ok;
}
