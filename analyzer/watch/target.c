#include "analyzer/watch/target.h"
#include "analyzer/util/text.h"

#include <ctype.h>
#include <limits.h>

enum { CPU_LIMIT = 8192 }; // The kernel's own.

static bool read_id(const char **text, long *id)
{
    char *end;
    bool is_number = isdigit((unsigned char)**text);
    *id = strtol(*text, &end, 10);
    *text = end;
    return is_number && *id < INT_MAX;
}

bool target_parse_ids(const char *text, bool ranges, id_list *list)
{
    static const char separators[] = ", \n"; // As pidof and pgrep print them, too.
    do {
        long first, last;
        if (!read_id(&text, &first))
            return false;
        last = first;
        if (ranges && *text == '-') {
            text++;
            if (!read_id(&text, &last) || last < first || last >= CPU_LIMIT)
                return false;
        }
        for (int id = (int)first; id <= last; id++)
            if (!id_list_has(list, id))
                ARRAY_PUSH(*list, id);
        text += strspn(text, separators);
    } while (*text);
    return true;
}

id_list target_online_cpus(void)
{
    id_list cpus = {0};
    AUTO_FCLOSE FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    char line[BUFSIZ];
    if (!file || !fgets(line, sizeof line, file) || !target_parse_ids(line, true, &cpus))
        for (cpus.count = 0; (long)cpus.count < sysconf(_SC_NPROCESSORS_ONLN);)
            ARRAY_PUSH(cpus, (int)cpus.count);
    return cpus;
}

bool target_check(const struct target *target, struct error *err)
{
    ARRAY_EACH (pid, target->pids) {
        int owner = proc_process_of(*pid);
        if (owner && owner != *pid)
            return error_set(err, "%d is a thread of process %d; use -t %d or -p %d", *pid, owner, *pid,
                             owner);
        if (!proc_is_alive(*pid, true))
            return error_set(err, "process %d is not running; find a program's id with: pgrep NAME", *pid);
    }
    ARRAY_EACH (tid, target->tids)
        if (!proc_is_alive(*tid, false))
            return error_set(err, "thread %d is not running; list a process's threads with: ps -T -p PID",
                             *tid);
    AUTO_IDS online = target_online_cpus();
    ARRAY_EACH (cpu, target->cpus)
        if (!id_list_has(&online, *cpu))
            return error_set(err, "CPU %d is not online; lscpu lists those that are", *cpu);
    return true;
}

id_list target_threads(const struct target *target)
{
    id_list all = {0};
    ARRAY_EACH (pid, target->pids) {
        id_list own = proc_threads(*pid);
        ARRAY_EACH (tid, own)
            if (!id_list_has(&target->tids, *tid))
                ARRAY_PUSH(all, *tid);
        free(own.items);
    }
    ARRAY_EACH (tid, target->tids)
        ARRAY_PUSH(all, *tid);
    return all;
}

static char *describe_ids(char *text, const char *noun, const id_list *ids, bool are_tasks)
{
    ARRAY_EACH (id, *ids) {
        AUTO_FREE char *name = are_tasks ? proc_name(*id) : NULL;
        AUTO_FREE char *item =
            name ? xasprintf("%s %d (%s)", noun, *id, name) : xasprintf("%s %d", noun, *id);
        text = reconcat(text, text, *text ? ", " : "", item, NULL);
    }
    return text;
}

char *target_describe(const struct target *target)
{
    AUTO_FREE char *text = xstrdup("");
    for (char **word = target->command; target_is_command(target) && *word; word++) {
        AUTO_FREE char *quoted = text_shell_word(*word);
        text = reconcat(text, text, *text ? " " : "", quoted, NULL);
    }
    text = describe_ids(text, "process", &target->pids, true);
    text = describe_ids(text, "thread", &target->tids, true);
    if ((long)target->cpus.count == sysconf(_SC_NPROCESSORS_ONLN))
        text = reconcat(text, text, *text ? " on " : "", "all CPUs", NULL);
    else
        text = describe_ids(text, "CPU", &target->cpus, false);
    return text_clean(text);
}

void target_free(struct target *target)
{
    free(target->pids.items);
    free(target->tids.items);
    free(target->cpus.items);
}
