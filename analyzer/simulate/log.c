// Reads Valgrind's logs, and puts its failures into words that a user can act on.
#include "analyzer/simulate/internal.h"

#include <signal.h>

// Lines start with "==PID== " or "--PID-- ".
static const char *message_of(const char *line)
{
    if (!starts_with(line, "==") && !starts_with(line, "--"))
        return line;
    size_t length = strspn(line, "=-0123456789");
    return line + length + strspn(line + length, " ");
}

// The text after the phrase, in the first line from *index on that has it; or NULL. Sets *index to that line.
static const char *find(const struct text_file *text, const char *phrase, size_t *index)
{
    for (size_t i = *index; i < text->count; i++) {
        const char *found = strstr(text->lines[i], phrase);
        if (found) {
            *index = i;
            return found + strlen(phrase);
        }
    }
    return NULL;
}

static bool has(const struct text_file *text, const char *phrase)
{
    return find(text, phrase, &(size_t){0});
}

// A program may try an instruction and catch the signal, so this matters only if the signal ended it.
static char *explain_instruction(const struct text_file *text)
{
    size_t index = 0;
    const char *bytes = find(text, "unhandled instruction", &index);
    if (!bytes)
        return NULL;
    const char *frame = find(text, "   at 0x", &index), *place = frame ? strstr(frame, ": ") : NULL;
    bool is_avx512 = starts_with(bytes, " bytes: 0x62 "); // The EVEX prefix.
    return xasprintf("Valgrind cannot simulate %s in %s\nRebuild that code %s.",
                     is_avx512 ? "AVX-512, and met such an instruction" : "an instruction",
                     place ? place + 2 : "the program",
                     is_avx512 ? "without -march=native, or add -mno-avx512f"
                               : "without -march=native or -mcpu=native, or install a newer Valgrind");
}

static char *explain_failure(const struct text_file *text)
{
    static const struct {
        const char *phrase, *explanation;
    } known[] = {
        {"the minimum line size",
         "Valgrind needs cache lines at least as long as this processor's vector registers\n"
         "Give --D1 and --LL lines of 32 bytes or more."},
        {"Valgrind's memory management: out of memory",
         "Valgrind ran out of memory\nRaise ulimit -v, use a smaller input, or add --simulator=cachegrind."},
        {"Max number of threads is too low", "Valgrind simulates at most 500 threads at once\nUse fewer."},
        {"Possibly corrupted debuginfo file",
         "this Valgrind cannot read the program's debug information\n"
         "Compile with -gdwarf-4 in place of -g, or install a newer Valgrind."},
    };
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (has(text, known[i].phrase))
            return xstrdup(known[i].explanation);
    size_t index = 0;
    if (find(text, "the 'impossible' happened", &index) || find(text, "Assertion '", &index))
        return xasprintf("Valgrind failed: %s\nTry the other --simulator, or a newer Valgrind.",
                         message_of(text->lines[index]));
    return NULL;
}

static struct log read_log(uint32_t pid, const struct text_file *text)
{
    struct log log = {.pid = pid};
    size_t index = 0;
    for (const char *path; (path = find(text, " Reading syms from ", &index)); index++) {
        bool is_tool = strstr(lbasename(path), "grind-") && ends_with(path, "-linux");
        log.is_fresh |= is_tool;
        if (!is_tool)
            ARRAY_PUSH(log.objects, xstrdup(path));
    }
    const char *signal = find(text, "Process terminating with default action of signal ", &(size_t){0});
    log.signal = signal ? (uint32_t)strtoul(signal, NULL, 10) : 0;
    log.failure = log.signal == SIGILL ? explain_instruction(text) : explain_failure(text);
    return log;
}

log_list logs_read(const struct simulation *simulation)
{
    log_list logs = {0};
    AUTO_FREE char *folder = concat(simulation->folder, LOGS_FOLDER, NULL);
    DIR *entries = opendir(folder);
    if (!entries)
        return logs;
    for (struct dirent *entry; (entry = readdir(entries));) {
        uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        AUTO_FREE char *path = concat(folder, "/", entry->d_name, NULL);
        struct text_file text = {0};
        struct error ignored; // A process whose log cannot be read is still counted.
        if (pid)
            ARRAY_PUSH(logs, text_file_read(path, &text, &ignored) ? read_log(pid, &text)
                                                                   : (struct log){.pid = pid});
        text_file_free(&text);
    }
    closedir(entries);
    return logs;
}

void logs_free(log_list *logs)
{
    ARRAY_EACH (log, *logs) {
        ARRAY_EACH (object, log->objects)
            free(*object);
        free(log->objects.items);
        free(log->failure);
    }
    free(logs->items);
}
