#include "analyzer/record/family.h"
#include "analyzer/util/pair_map.h"

#include <signal.h>

enum { GRACE_MS = 2000, LOOK_EVERY_MS = 10 };

typedef ARRAY(struct proc_origin) member_array;

static void drop_ended(member_array *family)
{
    size_t kept = 0;
    ARRAY_EACH (member, *family) {
        struct proc_origin now = proc_origin(member->pid);
        if (now.pid && now.start_ticks == member->start_ticks)
            family->items[kept++] = now;
    }
    family->count = kept;
}

static void add_descendants(member_array *family)
{
    member_array all = {0};
    AUTO_IDS pids = proc_processes();
    ARRAY_EACH (pid, pids) {
        struct proc_origin found = proc_origin(*pid);
        if (found.pid)
            ARRAY_PUSH(all, found);
    }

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

id_list family_list(pid_t head)
{
    member_array family = {0};
    ARRAY_PUSH(family, (struct proc_origin){.pid = head});
    add_descendants(&family);
    id_list pids = {0};
    ARRAY_EACH (member, family)
        ARRAY_PUSH(pids, member->pid);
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
    ARRAY_PUSH(family, (struct proc_origin){.pid = head, .start_ticks = proc_origin(head).start_ticks});
    signal_all(&family, SIGTERM);
    for (int waited_ms = 0; family.count && waited_ms < GRACE_MS; waited_ms += LOOK_EVERY_MS) {
        usleep(LOOK_EVERY_MS * 1000);
        drop_ended(&family);
    }
    signal_all(&family, SIGKILL);
    kill(head, SIGKILL); // Even where /proc is not mounted.
    free(family.items);
}
