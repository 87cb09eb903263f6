// Valgrind's command line, and the folder that it writes into.
#include "analyzer/simulate/internal.h"
#include "base/sys.h"
#include "valgrind/preload.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    // Callgrind can keep the calls of a function apart by so many of their callers. That gives truer stacks,
    // but their number grows steeply with the program, so by default only small ones get it.
    USUAL_CALLERS = 6,
    SMALL_CODE_SIZE = 128 << 10,
    // Callgrind saves after this many basic blocks, some ten seconds. That shows progress, and outlasts
    // SIGKILL.
    BLOCKS_BETWEEN_SAVES = 100000000,
    LARGEST_STACK = 1 << 30,
};

typedef ARRAY(char *) word_list;

PRINTF_LIKE(2, 3) static void add(word_list *words, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    ARRAY_PUSH(*words, xvasprintf(format, values));
    va_end(values);
}

// Valgrind expands "%p" and the like in the names of its files.
static char *without_expansions(const char *path)
{
    char *escaped = xcalloc(2 * strlen(path) + 1, 1), *end = escaped;
    for (; *path; path++)
        end = *path == '%' ? stpcpy(end, "%%") : mempcpy(end, path, 1);
    return escaped;
}

// Valgrind would otherwise give 16 MiB at most, whatever the limit allows.
static uint64_t stack_size(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    return MIN(limit.rlim_cur, LARGEST_STACK) + PRELOAD_STACK_ALIGNMENT + PRELOAD_LEAST_GAP;
}

static void add_callgrind_options(word_list *words, int callers, uint64_t code_size)
{
    static const char *const forking[] = {FORKING_FUNCTIONS};
    // These call back whatever they are given, so their callers must not share their callees.
    static const char *const dispatchers[] = {"GOMP_*", "__kmp*", "qsort*", "msort_with_tmp*", "bsearch"};
    add(words, "--dump-instr=yes");
    add(words, "--separate-threads=yes");
    if (callers == CALLERS_BY_SIZE)
        callers = code_size && code_size <= SMALL_CODE_SIZE ? USUAL_CALLERS : 0;
    add(words, "--separate-callers=%d", callers);
    for (size_t i = 0; callers < USUAL_CALLERS && i < ARRAY_SIZE(dispatchers); i++)
        add(words, "--separate-callers%d=%s", USUAL_CALLERS, dispatchers[i]);
    add(words, "--dump-every-bb=%d", BLOCKS_BETWEEN_SAVES);
    // Each of these saves only the thread that enters it. glibc calls the second as a thread ends.
    add(words, "--dump-before=execve");
    add(words, "--dump-before=__nptl_deallocate_tsd*");
    for (size_t i = 0; i < ARRAY_SIZE(forking); i++) {
        add(words, "--dump-before=%s", forking[i]);
        add(words, "--dump-before=%s@*", forking[i]);
    }
}

static char **command_for(const struct simulation *simulation, uint64_t code_size)
{
    static const char *const fixed[] = {
        "--command-line-only=yes", // No .valgrindrc or VALGRIND_OPTS may change the answer.
        "--cache-sim=yes",
        "--branch-sim=yes",
        "--vex-guest-chase=no", // Or Cachegrind counts instructions that were only guessed to follow.
        "--fair-sched=try",     // Or a thread that spins can starve the one that it waits for.
        "--trace-children=yes",
        "--vgdb=no",
        "--demangle=no",
        "--show-below-main=yes",
        "--verbose", // The log then lists the libraries.
    };
    const char *tool = simulator_tool(simulation->request.simulator);
    AUTO_FREE char *folder = without_expansions(simulation->folder);
    word_list words = {0};
    add(&words, "valgrind");
    add(&words, "--tool=%s", tool);
    for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
        add(&words, "%s", fixed[i]);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        add(&words, "--%s=%s", cache_level_name(level),
            cache_option_text(simulation->request.caches[level]).text);
    add(&words, "--main-stacksize=%" PRIu64, stack_size());
    if (simulation->request.simulator == SIMULATOR_CALLGRIND)
        add_callgrind_options(&words, simulation->request.callers, code_size);
    add(&words, "--log-file=%s" LOGS_FOLDER "/%%p", folder);
    add(&words, "--%s-out-file=%s" FRESH_FOLDER "/%%p", tool, folder);
    add(&words, "--");
    for (char **word = simulation->original; *word; word++)
        add(&words, "%s", *word);
    ARRAY_PUSH(words, NULL);
    return words.items;
}

static bool make_folders(char *folder)
{
    static const char *const names[] = {LOGS_FOLDER, FRESH_FOLDER, KEPT_FOLDER};
    bool is_made = mkdtemp(folder);
    for (size_t i = 0; is_made && i < ARRAY_SIZE(names); i++) {
        AUTO_FREE char *path = concat(folder, names[i], NULL);
        is_made = mkdir(path, S_IRWXU) == 0;
    }
    return is_made;
}

bool simulation_begin(const struct simulation_request *request, char **command, uint64_t code_size,
                      struct simulation **out, struct error *err)
{
    AUTO_FREE char *temporary = lrealpath(choose_tmpdir());
    struct simulation *simulation = xmalloc(sizeof *simulation);
    *simulation = (struct simulation){.request = *request,
                                      .original = command,
                                      .folder = concat(temporary, "/hprof-XXXXXX", NULL),
                                      .start_ns = sys_clock_ns(CLOCK_REALTIME)};
    if (!make_folders(simulation->folder)) {
        error_set(err, "%s: %s; choose another folder with TMPDIR", temporary, strerror(errno));
    } else if (!(simulation->keeper = keeper_start(simulation))) {
        error_set(err, "cannot start a thread: %s; see ulimit -a", strerror(errno));
    } else {
        simulation->waste_path = concat(simulation->folder, "/waste", NULL);
        simulation->command = command_for(simulation, code_size);
        *out = simulation;
        return true;
    }
    simulation_free(simulation);
    return false;
}

char **simulation_command(const struct simulation *simulation)
{
    return simulation->command;
}

const char *simulation_waste_path(const struct simulation *simulation)
{
    return simulation->waste_path;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *position)
{
    (void)facts, (void)kind, (void)position;
    remove(path);
    return 0;
}

void simulation_free(struct simulation *simulation)
{
    enum { OPEN_FOLDERS = 2 };
    keeper_stop(simulation);
    nftw(simulation->folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    freeargv(simulation->command);
    free(simulation->folder);
    free(simulation->waste_path);
    free(simulation->kept.items);
    free(simulation);
}
