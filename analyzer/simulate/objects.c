// The executables and libraries of a run, and the way back from a source line to an address in them.
#include "analyzer/simulate/internal.h"

// Where a stretch of code from one source line begins.
struct line_start {
    const char *file; // Its last part, from the pool.
    uint32_t line;
    uint64_t address;
};

typedef ARRAY(struct line_start) line_list;

// Static functions may share a name, so the lines are listed by name, as each is first asked for.
struct line_index {
    struct pair_map first_symbol, list_by_name;
    uint32_t *next_symbol; // Of the same name.
    ARRAY(line_list) lists;
};

uint32_t objects_find(struct objects *objects, const char *path)
{
    struct object object = {.path = pool_copy(&objects->strings, path)};
    uint32_t index = pair_map_intern(&objects->by_path, (uintptr_t)object.path, 0, objects->list.count);
    struct error ignored; // The report says which modules are missing.
    if (index == objects->list.count) {
        if (!module_open(path, &object.module, &ignored))
            object.module = NULL;
        ARRAY_PUSH(objects->list, object);
    }
    return index;
}

static struct line_index *index_symbols(struct objects *objects, struct module *module)
{
    size_t count;
    const struct symbol *symbols = module_symbols(module, &count);
    struct line_index *index = xcalloc(1, sizeof *index);
    index->next_symbol = absent_indexes(count);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = pool_copy(&objects->strings, symbols[i].name);
        uint32_t first = pair_map_intern(&index->first_symbol, (uintptr_t)name, 0, i);
        if (first != i) {
            index->next_symbol[i] = index->next_symbol[first];
            index->next_symbol[first] = i;
        }
    }
    return index;
}

static void list_lines(struct objects *objects, struct module *module, const struct symbol *symbol,
                       line_list *lines)
{
    struct source_frame frames[MODULE_MAX_FRAMES], last = {0};
    for (uint64_t address = symbol->start; address < symbol->start + symbol->size; address++) {
        if (!module_frames(module, address, frames) || !frames[0].file ||
            (frames[0].file == last.file && frames[0].line == last.line))
            continue;
        last = frames[0];
        ARRAY_PUSH(*lines, (struct line_start){pool_copy(&objects->strings, lbasename(last.file)), last.line,
                                               address});
    }
}

static const line_list *lines_of(struct objects *objects, struct object *object, const struct symbol *symbol)
{
    struct line_index *index = object->lines = object->lines ?: index_symbols(objects, object->module);
    uintptr_t name = (uintptr_t)pool_copy(&objects->strings, symbol->name);
    uint32_t number = pair_map_intern(&index->list_by_name, name, 0, index->lists.count);
    if (number == index->lists.count) {
        line_list lines = {0};
        size_t count;
        const struct symbol *symbols = module_symbols(object->module, &count);
        for (uint32_t i = pair_map_find(&index->first_symbol, name, 0); i < count; i = index->next_symbol[i])
            list_lines(objects, object->module, &symbols[i], &lines);
        ARRAY_PUSH(index->lists, lines);
    }
    return &index->lists.items[number];
}

// Valgrind reads only the statements of a line table, so in optimised code it may name a line that has no
// instruction of its own.
static const struct line_start *nearest_line(const line_list *lines, const char *file, uint32_t line)
{
    const struct line_start *best = NULL;
    ARRAY_EACH (start, *lines)
        if (start->file == file &&
            (!best || llabs((long long)start->line - line) < llabs((long long)best->line - line)))
            best = start;
    return best;
}

bool objects_locate(struct objects *objects, const uint32_t *candidates, size_t count, const char *symbol,
                    const struct grind_entry *entry, uint32_t *object, uint64_t *address)
{
    AUTO_FREE char *name = xstrndup(symbol, strcspn(symbol, "@"));
    const char *file = entry->file ? pool_copy(&objects->strings, lbasename(entry->file)) : NULL;
    bool is_users = entry->file && !path_is_system_source(entry->file), is_found = false;
    for (size_t i = 0; i < count; i++) {
        struct object *candidate = &objects->list.items[candidates[i]];
        const struct symbol *found = candidate->module ? module_symbol_named(candidate->module, name) : NULL;
        if (!found)
            continue;
        bool is_system = module_info(candidate->module)->is_system;
        const struct line_start *start =
            file && !is_system ? nearest_line(lines_of(objects, candidate, found), file, entry->line) : NULL;
        // A namesake in a later object may fit the file better.
        if (start || !is_found || (is_system && !is_users)) {
            *object = candidates[i];
            *address = start ? start->address : found->start;
        }
        is_found = true;
        if (start || !file)
            break;
    }
    return is_found;
}

void objects_free(struct objects *objects)
{
    ARRAY_EACH (object, objects->list) {
        module_free(object->module);
        if (!object->lines)
            continue;
        pair_map_free(&object->lines->first_symbol);
        pair_map_free(&object->lines->list_by_name);
        free(object->lines->next_symbol);
        ARRAY_EACH (lines, object->lines->lists)
            free(lines->items);
        free(object->lines->lists.items);
        free(object->lines);
    }
    free(objects->list.items);
    pool_free(&objects->strings);
    pair_map_free(&objects->by_path);
}
