#include "analyzer/report/locks_data.h"
#include "analyzer/parallel/contention.h"
#include "analyzer/report/json_writer.h"

static json *list_sites(const lock_sites *sites)
{
    json *list = json_object_new_array();
    ARRAY_EACH (site, *sites) {
        json *object = json_object_new_object();
        json_add(object, "function", json_text(site->function->name));
        json_add(object, "file", json_text(site->file));
        json_add(object, "line", json_count_if(site->line, site->line));
        json_add(object, "seconds", json_seconds(site->ns));
        json_object_array_add(list, object);
    }
    return list;
}

void json_put_locks(const struct profile *profile, FILE *out)
{
    struct contention contention = contention_create(profile);
    json_put_field("lock_wait_seconds", json_seconds(contention.wait_ns), out);
    json_begin_list("locks", out);
    ARRAY_EACH (lock, contention.locks) {
        json *object = json_object_new_object();
        json_add(object, "name", json_text(lock->name));
        json_add(object, "kind", json_text(lock->kind));
        json_add(object, "wait_seconds", json_seconds(lock->wait_ns));
        json_add(object, "waiters", list_sites(&lock->waiters));
        json_add(object, "holders", list_sites(&lock->holders));
        json_put_item((size_t)(lock - contention.locks.items), object, out);
    }
    json_end_list(contention.locks.count, out);
    contention_free(&contention);
}
