// The stacks say how long threads waited for locks. The profile's uses only divide that time among locks, so
// a wait for which none was recorded still counts, under the line that waited.
#include "analyzer/parallel/contention.h"
#include "analyzer/parallel/sites.h"
#include "analyzer/util/pair_map.h"

#include <inttypes.h>

struct gathering {
    const struct profile *profile;
    struct contention result;
    uint32_t *sites;
    double *used_ns;        // For each node, the sum of the waits that the uses show there.
    uint32_t *first_waiter; // For each of the profile's locks, the earliest node that waited for it.
    struct pair_map by_identity, positions, by_site;
};

static struct cost wait_at(const struct profile *profile, uint32_t index)
{
    const struct profile_node *node = &profile->nodes.items[index];
    if (node->activity != ACTIVITY_LOCKING && node->activity != ACTIVITY_SPIN_LOCKING)
        return (struct cost){0};
    if (profile->functions.items[node->function].kind == PROFILE_SPINNING)
        return costs_at(&profile->costs, METRIC_CPU, index);
    return profile->waiting ? costs_at(&profile->costs, profile->waiting->index, index) : (struct cost){0};
}

struct cost contention_wait(const struct profile *profile, uint32_t function)
{
    struct cost sum = {0};
    AUTO_FREE bool *is_under = xcalloc(profile->nodes.count, sizeof *is_under);
    is_under[0] = function == PROFILE_NONE;
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        is_under[i] =
            is_under[profile->nodes.items[i].parent] || profile->nodes.items[i].function == function;
        if (is_under[i])
            cost_add(&sum, wait_at(profile, i));
    }
    return sum;
}

double contention_whole_ns(const struct profile *profile)
{
    double ns = profile_cpu(profile)->whole.amount;
    for (uint32_t i = 1; i < profile->nodes.count; i++)
        if (profile->functions.items[profile->nodes.items[i].function].kind != PROFILE_SPINNING)
            ns += wait_at(profile, i).amount;
    return ns;
}

// By the outermost function of the lock's own.
static const char *kind_at(const struct profile *profile, uint32_t node)
{
    static const char *const kinds[][2] = {{"spin", "spin lock"},
                                           {"rwlock", "read-write lock"},
                                           {"mutex", "mutex"},
                                           {"mtx", "mutex"},
                                           {"critical", "critical section"},
                                           {"omp_", "OpenMP lock"},
                                           {"lll_lock", "lock in libc"}};
    const struct profile_node *nodes = profile->nodes.items;
    while (nodes[nodes[node].parent].activity == nodes[node].activity)
        node = nodes[node].parent;
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strstr(profile->functions.items[nodes[node].function].name, kinds[i][0]))
            return kinds[i][1];
    return "lock";
}

static struct lock_site site_at(const struct gathering *gathering, uint32_t index)
{
    const struct profile_node *node = &gathering->profile->nodes.items[gathering->sites[index] ?: index];
    return (struct lock_site){&gathering->profile->functions.items[node->function], node->file, node->line,
                              0};
}

static uint32_t position_of(struct gathering *gathering, struct lock_site site)
{
    uint64_t function = site.function - gathering->profile->functions.items;
    return pair_map_intern(&gathering->positions, (uintptr_t)site.file, function << 32 | site.line,
                           gathering->positions.count);
}

// Nameless locks that were first waited for at one line, such as those of a table's buckets, count as one.
static uint32_t lock_for(struct gathering *gathering, const char *name, uint32_t waiter)
{
    struct lock_site site = site_at(gathering, waiter);
    uint32_t fresh = gathering->result.locks.count;
    uint32_t index = pair_map_intern(&gathering->by_identity, (uintptr_t)name,
                                     name ? 0 : position_of(gathering, site), fresh);
    if (index < fresh)
        return index;
    const char *kind = kind_at(gathering->profile, waiter), *function = profile_label(site.function);
    char *label = name        ? xstrdup(name)
                  : site.file ? xasprintf("%s taken in %s (%s:%" PRIu32 ")", kind, function,
                                          lbasename(site.file), site.line)
                              : xasprintf("%s taken in %s", kind, function);
    ARRAY_PUSH(gathering->result.locks, (struct contended_lock){label, .kind = kind});
    return index;
}

static void add_site(struct gathering *gathering, uint32_t index, bool is_holder, uint32_t node, double ns)
{
    struct contended_lock *lock = &gathering->result.locks.items[index];
    lock_sites *sites = is_holder ? &lock->holders : &lock->waiters;
    struct lock_site site = site_at(gathering, node);
    uint32_t at = pair_map_intern(&gathering->by_site, 2 * (uint64_t)index + is_holder,
                                  position_of(gathering, site), sites->count);
    if (at == sites->count)
        ARRAY_PUSH(*sites, site);
    sites->items[at].ns += ns;
    lock->wait_ns += is_holder ? 0 : ns;
}

static void add_uses(struct gathering *gathering)
{
    const struct profile *profile = gathering->profile;
    ARRAY_EACH (use, profile->lock_uses)
        if (!use->is_holder && use->ns > 0 && wait_at(profile, use->node).amount > 0) {
            gathering->used_ns[use->node] += use->ns;
            gathering->first_waiter[use->lock] = MIN(gathering->first_waiter[use->lock], use->node);
        }
    ARRAY_EACH (use, profile->lock_uses) {
        uint32_t first = gathering->first_waiter[use->lock];
        double ns = use->is_holder ? use->ns
                    : gathering->used_ns[use->node] > 0
                        ? wait_at(profile, use->node).amount * use->ns / gathering->used_ns[use->node]
                        : 0;
        if (first != PROFILE_NONE && ns > 0)
            add_site(gathering, lock_for(gathering, profile->locks.items[use->lock], first), use->is_holder,
                     use->node, ns);
    }
}

// A wait without a lock's address joins the lock that its line is known to wait for, if there is one.
static void add_other_waits(struct gathering *gathering)
{
    const struct profile *profile = gathering->profile;
    struct pair_map lock_at = {0};
    for (uint32_t i = 0; i < gathering->result.locks.count; i++)
        ARRAY_EACH (site, gathering->result.locks.items[i].waiters)
            pair_map_intern(&lock_at, position_of(gathering, *site), 0, i);
    for (uint32_t node = 1; node < profile->nodes.count; node++) {
        double ns = wait_at(profile, node).amount;
        if (ns <= 0 || gathering->used_ns[node] > 0)
            continue;
        uint32_t lock = pair_map_find(&lock_at, position_of(gathering, site_at(gathering, node)), 0);
        add_site(gathering, lock == PAIR_MAP_ABSENT ? lock_for(gathering, NULL, node) : lock, false, node,
                 ns);
    }
    pair_map_free(&lock_at);
}

static int by_site_time(const void *left, const void *right)
{
    const struct lock_site *a = left, *b = right;
    return COMPARE(b->ns, a->ns) ?: COMPARE(a->function, b->function) ?: COMPARE(a->line, b->line);
}

static int by_wait(const void *left, const void *right)
{
    const struct contended_lock *a = left, *b = right;
    return COMPARE(b->wait_ns, a->wait_ns) ?: strcmp(a->name, b->name);
}

// Holders are seen only at their samples, which stand for all the time that was waited.
static void finish_lock(struct contended_lock *lock)
{
    double held_ns = 0;
    ARRAY_EACH (holder, lock->holders)
        held_ns += holder->ns;
    ARRAY_EACH (holder, lock->holders)
        holder->ns *= lock->wait_ns / held_ns;
    ARRAY_SORT(lock->waiters, by_site_time);
    ARRAY_SORT(lock->holders, by_site_time);
}

struct contention contention_create(const struct profile *profile)
{
    struct gathering gathering = {profile, .sites = sites_of_nodes(profile),
                                  .used_ns = xcalloc(profile->nodes.count, sizeof(double)),
                                  .first_waiter = absent_indexes(profile->locks.count)};
    add_uses(&gathering);
    add_other_waits(&gathering);
    ARRAY_EACH (lock, gathering.result.locks) {
        finish_lock(lock);
        gathering.result.wait_ns += lock->wait_ns;
    }
    ARRAY_SORT(gathering.result.locks, by_wait);
    free(gathering.sites);
    free(gathering.used_ns);
    free(gathering.first_waiter);
    pair_map_free(&gathering.by_identity);
    pair_map_free(&gathering.positions);
    pair_map_free(&gathering.by_site);
    return gathering.result;
}

void contention_free(struct contention *contention)
{
    ARRAY_EACH (lock, contention->locks) {
        free(lock->name);
        free(lock->waiters.items);
        free(lock->holders.items);
    }
    free(contention->locks.items);
}
