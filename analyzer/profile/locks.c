#include "analyzer/profile/locks.h"
#include "analyzer/util/text.h"

#include <inttypes.h>

// Each look-up reads a whole symbol table. Further locks go by where they are taken.
enum { MOST_NAMED = 2000 };

// The caller frees it. gcc and clang keep a critical section's state in a variable that is named after it.
static char *name_of(struct builder *builder, struct gmon_address lock)
{
    static const char critical[] = ".gomp_critical_user_";
    uint32_t module = builder->modules[lock.module];
    if (module == PROFILE_NONE)
        return !lock.module && lock.offset == GMON_UNNAMED_CRITICAL ? xstrdup("omp critical") : NULL;
    uint64_t offset;
    AUTO_FREE char *name = builder->profile->locks.count < MOST_NAMED
                               ? module_variable_at(builder->images.items[module].code, lock.offset, &offset)
                               : NULL;
    if (!name)
        return NULL;
    if (!starts_with(name, critical))
        return offset ? xasprintf("%s+%" PRIu64, name, offset) : xstrdup(name);
    int length = (int)strcspn(name + strlen(critical), ".");
    return length ? xasprintf("omp critical(%.*s)", length, name + strlen(critical))
                  : xstrdup("omp critical");
}

void locks_add_use(struct builder *builder, const struct gmon_lock_use *use, uint32_t node)
{
    struct profile *profile = builder->profile;
    // A global is the same lock in every process and run. Any other address means something only in its own.
    uint64_t scope =
        use->lock.module ? builder->modules[use->lock.module] : ~(uint64_t)profile->processes.count;
    uint32_t lock = pair_map_intern(&builder->lock_by_address, scope, use->lock.offset, profile->locks.count);
    if (lock == profile->locks.count) {
        AUTO_FREE char *name = name_of(builder, use->lock);
        ARRAY_PUSH(profile->locks, builder_text(builder, name));
    }
    ARRAY_PUSH(profile->lock_uses,
               (struct profile_lock_use){lock, node, use->role == GMON_LOCK_HELD, (double)use->ns});
}
