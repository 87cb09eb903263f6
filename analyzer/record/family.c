#include "analyzer/record/family.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>

enum { GRACE_MS = 2000, LOOK_EVERY_MS = 10 };

struct member {
    pid_t pid, parent;
    unsigned long long start; // With the pid, it identifies a process for good.
};
typedef ARRAY(struct member) member_array;

// False for a process that has ended.
static bool describe(pid_t pid, struct member *out)
{
    enum { STATE = 3, PARENT = 4, THREADS = 20, START = 22 }; // As proc(5) numbers the fields.
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", pid);
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    char line[1024] = "", *fields[START + 1];
    char *rest = stream && fread(line, 1, sizeof line - 1, stream) ? strrchr(line, ')') : NULL;
    for (int i = STATE - 1; i <= START; i++)
        if (!(fields[i] = strsep(&rest, " ")))
            return false;
    *out = (struct member){pid, (pid_t)strtol(fields[PARENT], NULL, 10), strtoull(fields[START], NULL, 10)};
    return *fields[STATE] != 'Z' || strcmp(fields[THREADS], "1") != 0;
}

static void drop_ended(member_array *family)
{
    size_t kept = 0;
    struct member now;
    ARRAY_EACH (member, *family)
        if (describe(member->pid, &now) && now.start == member->start)
            family->items[kept++] = now;
    family->count = kept;
}

static void add_descendants(member_array *family)
{
    member_array all = {0};
    struct member found;
    DIR *entries = opendir("/proc");
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (describe((pid_t)strtol(entry->d_name, NULL, 10), &found))
            ARRAY_PUSH(all, found);
    if (entries)
        closedir(entries);

    struct pair_map known = {0};
    for (size_t marked = 0; marked < family->count;) {
        for (; marked < family->count; marked++)
            pair_map_intern(&known, family->items[marked].pid, 0, 0);
        ARRAY_EACH (other, all)
            if (pair_map_find(&known, other->parent, 0) != PAIR_MAP_ABSENT &&
                pair_map_find(&known, other->pid, 0) == PAIR_MAP_ABSENT)
                ARRAY_PUSH(*family, *other);
    }
    pair_map_free(&known);
    free(all.items);
}

pid_t *family_list(pid_t head, size_t *count)
{
    member_array family = {0};
    ARRAY_PUSH(family, (struct member){.pid = head});
    add_descendants(&family);
    pid_t *pids = xcalloc(family.count, sizeof *pids);
    for (*count = 0; *count < family.count; ++*count)
        pids[*count] = family.items[*count].pid;
    free(family.items);
    return pids;
}

static void signal_all(member_array *family, int number)
{
    add_descendants(family);
    ARRAY_EACH (member, *family) {
        kill(member->pid, number);
        kill(member->pid, SIGCONT);
    }
}

void family_end(pid_t head)
{
    member_array family = {0};
    struct member first = {.pid = head};
    describe(head, &first);
    ARRAY_PUSH(family, first);
    signal_all(&family, SIGTERM);
    for (int waited_ms = 0; family.count && waited_ms < GRACE_MS; waited_ms += LOOK_EVERY_MS) {
        usleep(LOOK_EVERY_MS * 1000);
        drop_ended(&family);
    }
    signal_all(&family, SIGKILL);
    kill(head, SIGKILL); // Even where /proc is not mounted.
    free(family.items);
}
