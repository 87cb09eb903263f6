// Turns Valgrind's costs for one program into the tables of a gmon_process.
#include "analyzer/grind/stacks.h"
#include "analyzer/simulate/internal.h"
#include "valgrind/preload.h"

#include <math.h>

struct conversion {
    const struct image *image;
    ARRAY(struct gmon_module) modules;
    ARRAY(uint32_t) object_of_module;
    ARRAY(struct gmon_thread) threads;
    ARRAY(struct gmon_node) nodes;
    ARRAY(struct gmon_count) counts;
    ARRAY(struct gmon_arc) arcs;
    ARRAY(struct gmon_symbol) symbols;
    ARRAY(struct gmon_event) events;
    ARRAY(struct gmon_note) notes;
    ARRAY(uint32_t) listed_objects; // Those of the log.
    struct pair_map module_of_object, node_by_frame, symbols_named;
    bool has_executable;
    double doubtful_share;
};

// What is known of one of a thread's contexts.
struct context_facts {
    uint32_t module;
    uint32_t own_entries;
    uint32_t busiest_call; // The entry with most calls, or GRIND_NONE.
    bool is_left_out;
    bool is_hidden; // Its costs and its calls are taken for its caller's.
};

static uint32_t module_of(struct conversion *conversion, uint32_t object)
{
    uint32_t number = pair_map_intern(&conversion->module_of_object, object, 0, conversion->modules.count);
    if (number < conversion->modules.count)
        return number;
    const struct object *found = &conversion->image->objects->list.items[object];
    struct gmon_module module = {.path = xstrdup(found->path)};
    if (found->module) {
        module_identify(found->module, &module);
        // Some libraries can be run too.
        if (module_info(found->module)->is_program && !conversion->has_executable &&
            !strstr(lbasename(found->path), ".so.")) {
            module.flags |= GMON_MODULE_EXECUTABLE;
            conversion->has_executable = true;
        }
    }
    ARRAY_PUSH(conversion->modules, module);
    ARRAY_PUSH(conversion->object_of_module, object);
    return number;
}

// The user's symbols go into the file, so that it outlives a rebuild.
static struct gmon_address named(struct conversion *conversion, uint32_t module, uint64_t offset)
{
    struct module *code =
        module ? conversion->image->objects->list.items[conversion->object_of_module.items[module]].module
               : NULL;
    const struct symbol *symbol =
        code && !module_info(code)->is_system ? module_symbol_at(code, offset) : NULL;
    uint32_t fresh = conversion->symbols.count;
    if (symbol && pair_map_intern(&conversion->symbols_named, module, symbol->start, fresh) == fresh)
        ARRAY_PUSH(conversion->symbols, (struct gmon_symbol){{module, symbol->start},
                                                             symbol->size,
                                                             xstrdup(symbol->name),
                                                             symbol->is_global ? GMON_SYMBOL_GLOBAL : 0});
    return (struct gmon_address){module, module ? offset : 0};
}

static bool is_the_simulations(const char *object)
{
    return starts_with(lbasename(object), "vgpreload_") ||
           starts_with(lbasename(object), "libhprof-simulate");
}

// Callgrind sees through the stubs in ".plt", but takes those in ".plt.sec" and ".plt.got" for tiny functions
// outside every object.
static struct context_facts *survey(struct conversion *conversion, const struct grind_file *thread)
{
    enum { LONGEST_STUB = 3 };
    struct context_facts *facts = xcalloc(thread->contexts.count, sizeof *facts);
    for (size_t i = 0; i < thread->contexts.count; i++)
        facts[i].busiest_call = GRIND_NONE;
    for (uint32_t i = 0; i < thread->entries.count; i++) {
        const struct grind_entry *entry = &thread->entries.items[i];
        struct context_facts *of = &facts[entry->context];
        if (entry->callee == GRIND_NONE)
            of->own_entries++;
        else if (of->busiest_call == GRIND_NONE ||
                 entry->calls > thread->entries.items[of->busiest_call].calls)
            of->busiest_call = i;
    }
    for (size_t i = 0; i < thread->contexts.count; i++) {
        const char *object = thread->contexts.items[i].object;
        facts[i].is_hidden =
            object ? is_the_simulations(object)
                   : facts[i].busiest_call != GRIND_NONE && facts[i].own_entries <= LONGEST_STUB;
        facts[i].is_left_out = strcmp(thread->contexts.items[i].name ?: "", PRELOAD_FLUSH_FUNCTION) == 0;
        if (object && !facts[i].is_hidden)
            facts[i].module = module_of(conversion, objects_find(conversion->image->objects, object));
    }
    return facts;
}

static struct gmon_address address_of(struct conversion *conversion, const struct grind_file *thread,
                                      const struct context_facts *facts, const struct grind_entry *entry)
{
    if (conversion->image->simulation->request.simulator == SIMULATOR_CALLGRIND)
        return named(conversion, facts[entry->context].module, entry->address);
    const char *name = thread->contexts.items[entry->context].name;
    uint32_t object;
    uint64_t address;
    if (name && objects_locate(conversion->image->objects, conversion->listed_objects.items,
                               conversion->listed_objects.count, name, entry, &object, &address))
        return named(conversion, module_of(conversion, object), address);
    return (struct gmon_address){0};
}

static uint32_t node_at(struct conversion *conversion, uint32_t parent, struct gmon_address address)
{
    uint32_t node = pair_map_intern(&conversion->node_by_frame, (uint64_t)parent << 32 | address.module,
                                    address.offset, conversion->nodes.count);
    if (node == conversion->nodes.count)
        ARRAY_PUSH(conversion->nodes, (struct gmon_node){parent, GMON_NODE_INSTRUCTION, address});
    return node;
}

static uint32_t event_of(struct conversion *conversion, const char *name)
{
    ARRAY_EACH (event, conversion->events)
        if (strcmp(event->name, name) == 0)
            return event - conversion->events.items;
    bool has_callers = conversion->image->simulation->request.simulator == SIMULATOR_CALLGRIND;
    ARRAY_PUSH(conversion->events,
               (struct gmon_event){xstrdup(name), xstrdup(""),
                                   .flags = GMON_EVENT_SIMULATED | (has_callers ? 0 : GMON_EVENT_NO_CALLERS),
                                   .period = 1});
    return conversion->events.count - 1;
}

static void add_stacks(struct conversion *conversion, const struct grind_file *thread,
                       const struct context_facts *facts, const struct gmon_address *addresses)
{
    struct grind_stacks stacks = grind_stacks_of(thread);
    AUTO_FREE uint32_t *nodes = xcalloc(stacks.nodes.count, sizeof *nodes);
    for (size_t i = 1; i < stacks.nodes.count; i++) {
        struct grind_node node = stacks.nodes.items[i];
        nodes[i] = facts[thread->entries.items[node.entry].context].is_hidden
                       ? nodes[node.parent]
                       : node_at(conversion, nodes[node.parent], addresses[node.entry]);
    }
    uint32_t events[GRIND_LIMIT_COLUMNS];
    for (uint32_t i = 0; i < thread->column_count; i++)
        events[i] = event_of(conversion, thread->columns[i].name);
    ARRAY_EACH (charge, stacks.charges)
        if (!facts[thread->entries.items[stacks.nodes.items[charge->node].entry].context].is_left_out)
            ARRAY_PUSH(
                conversion->counts,
                (struct gmon_count){conversion->threads.count,
                                    nodes[charge->node] ?: node_at(conversion, 0, (struct gmon_address){0}),
                                    events[charge->column], .count = charge->amount});
    conversion->doubtful_share = fmax(conversion->doubtful_share, stacks.doubtful_share);
    grind_stacks_free(&stacks);
}

// As in other profiles, an arc's addresses are looked up one byte earlier.
static struct gmon_address byte_after(struct gmon_address address)
{
    return (struct gmon_address){address.module, address.module ? address.offset + 1 : 0};
}

static void add_arcs(struct conversion *conversion, const struct grind_file *thread,
                     const struct context_facts *facts, const struct gmon_address *addresses)
{
    struct pair_map arc_by_ends = {0};
    for (size_t i = 0; i < thread->entries.count; i++) {
        const struct grind_entry *call = &thread->entries.items[i], *last = call;
        if (!call->calls || facts[call->context].is_hidden)
            continue;
        if (facts[call->callee].is_hidden && !thread->contexts.items[call->callee].object)
            last = &thread->entries.items[facts[call->callee].busiest_call];
        struct gmon_arc arc = {conversion->threads.count, byte_after(addresses[i]),
                               .hook =
                                   byte_after(named(conversion, facts[last->callee].module, last->target))};
        if (!arc.hook.module)
            continue;
        enum { MODULE_SHIFT = 48 }; // Link-time addresses are smaller.
        uint32_t index = pair_map_intern(
            &arc_by_ends, arc.site.offset ^ (uint64_t)arc.site.module << MODULE_SHIFT,
            arc.hook.offset ^ (uint64_t)arc.hook.module << MODULE_SHIFT, conversion->arcs.count);
        if (index == conversion->arcs.count)
            ARRAY_PUSH(conversion->arcs, arc);
        conversion->arcs.items[index].count += call->calls;
    }
    pair_map_free(&arc_by_ends);
}

static struct gmon_address start_routine_of(struct conversion *conversion, const struct grind_file *thread,
                                            const struct context_facts *facts)
{
    const struct grind_entry *best = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < thread->entries.count; i++) {
        const struct grind_entry *entry = &thread->entries.items[i];
        const char *caller = thread->contexts.items[entry->context].name;
        if (entry->calls && caller && strcmp(caller, "start_thread") == 0 &&
            thread->costs[0].items[i] > most) {
            most = thread->costs[0].items[i];
            best = entry;
        }
    }
    return best ? named(conversion, facts[best->callee].module, best->target) : (struct gmon_address){0};
}

bool image_is_call_of(const struct grind_file *thread, const struct grind_entry *entry, const char *name)
{
    const char *callee = entry->calls ? thread->contexts.items[entry->callee].name : NULL;
    return callee && starts_with(callee, name) && strcspn(callee, "@") == strlen(name);
}

uint64_t image_calls_of(const struct grind_file *thread, const char *name)
{
    uint64_t calls = 0;
    ARRAY_EACH (entry, thread->entries)
        calls += image_is_call_of(thread, entry, name) ? entry->calls : 0;
    return calls;
}

// Valgrind numbers threads from 1, and gives the number of one that has ended to the next.
static void add_thread(struct conversion *conversion, const struct grind_file *thread,
                       const struct gmon_process *process)
{
    AUTO_FREE struct context_facts *facts = survey(conversion, thread);
    AUTO_FREE struct gmon_address *addresses = xcalloc(thread->entries.count, sizeof *addresses);
    for (size_t i = 0; i < thread->entries.count; i++)
        addresses[i] = address_of(conversion, thread, facts, &thread->entries.items[i]);
    add_stacks(conversion, thread, facts, addresses);
    add_arcs(conversion, thread, facts, addresses);
    bool is_main = !conversion->threads.count;
    uint64_t count = is_main ? 1 : MAX(image_calls_of(thread, "start_thread"), 1);
    struct gmon_thread row = {.name = xstrdup(lbasename(process->command)),
                              .start_routine = start_routine_of(conversion, thread, facts),
                              .tid = is_main     ? process->pid
                                     : count > 1 ? 0
                                                 : thread->header.thread,
                              .thread_count = count};
    ARRAY_PUSH(conversion->threads, row);
}

static void add_note(struct conversion *conversion, const char *name, const char *text)
{
    if (text)
        ARRAY_PUSH(conversion->notes, (struct gmon_note){xstrdup(name), xstrdup(text)});
}

static void add_notes(struct conversion *conversion)
{
    const struct simulation_request *request = &conversion->image->simulation->request;
    AUTO_FREE char *doubt = grind_doubt_text(conversion->doubtful_share);
    add_note(conversion, GMON_NOTE_SIMULATOR, simulator_tool(request->simulator));
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        add_note(conversion, cache_level_name(level), cache_option_text(request->caches[level]).text);
    add_note(conversion, GMON_NOTE_WARNING, doubt);
    add_note(conversion, GMON_NOTE_WARNING, conversion->image->warning);
}

#define HAND_OVER(process, conversion, table, rows) \
    ((process)->table = (conversion).table.items, (process)->rows = (conversion).table.count)

void image_convert(const struct image *image, struct gmon_process *process)
{
    struct conversion conversion = {.image = image};
    ARRAY_PUSH(conversion.modules, (struct gmon_module){0});
    ARRAY_PUSH(conversion.object_of_module, GRIND_NONE);
    ARRAY_PUSH(conversion.nodes, (struct gmon_node){0});
    if (image->log)
        ARRAY_EACH (path, image->log->objects)
            if (!is_the_simulations(*path))
                ARRAY_PUSH(conversion.listed_objects, objects_find(image->objects, *path));
    if (conversion.listed_objects.count) // The executable, which may have no named function.
        module_of(&conversion, conversion.listed_objects.items[0]);
    ARRAY_EACH (thread, image->threads)
        add_thread(&conversion, thread, process);
    add_notes(&conversion);

    HAND_OVER(process, conversion, modules, module_count);
    HAND_OVER(process, conversion, threads, thread_count);
    HAND_OVER(process, conversion, nodes, node_count);
    HAND_OVER(process, conversion, counts, count_count);
    HAND_OVER(process, conversion, arcs, arc_count);
    HAND_OVER(process, conversion, symbols, symbol_count);
    HAND_OVER(process, conversion, events, event_count);
    HAND_OVER(process, conversion, notes, note_count);
    free(conversion.object_of_module.items);
    free(conversion.listed_objects.items);
    pair_map_free(&conversion.module_of_object);
    pair_map_free(&conversion.node_by_frame);
    pair_map_free(&conversion.symbols_named);
}
