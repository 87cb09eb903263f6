#include "analyzer/profile/grind.h"
#include "analyzer/grind/stacks.h"
#include "analyzer/profile/places.h"
#include "analyzer/profile/simulation.h"
#include "analyzer/symbols/names.h"

#include <fnmatch.h>

struct grind_names {
    struct pair_map module_by_path, function_by_name, homes;
    // For each module whose code is at hand: its functions, by symbol, or by symbol and the last part of
    // their file.
    struct pair_map indexed, own_functions;
    uint32_t last_pid;
};

struct reading {
    struct builder *builder;
    struct grind_names *names;
    const struct grind_file *file;
    uint32_t program; // Its module.
    bool has_users_source;
    uint32_t *functions; // The profile's, by context.
};

void grind_names_free(struct grind_names *names)
{
    if (!names)
        return;
    pair_map_free(&names->module_by_path);
    pair_map_free(&names->function_by_name);
    pair_map_free(&names->homes);
    pair_map_free(&names->indexed);
    pair_map_free(&names->own_functions);
    free(names);
}

// A module that the user named, or that a real run brought, is known by the last part of its path.
static uint32_t module_at(struct reading *reading, const char *path, bool is_executable, bool is_system)
{
    struct builder *builder = reading->builder;
    uintptr_t key = (uintptr_t)builder_text(builder, lbasename(path));
    uint32_t number = pair_map_find(&reading->names->module_by_path, key, 0);
    if (number == PAIR_MAP_ABSENT)
        number = builder_module(
            builder,
            (struct profile_module){.path = path, .is_executable = is_executable, .is_system = is_system});
    return pair_map_intern(&reading->names->module_by_path, key, 0, number);
}

static struct grind_names *names_of(struct builder *builder)
{
    if (builder->grind_names)
        return builder->grind_names;
    struct grind_names *names = builder->grind_names = xcalloc(1, sizeof *names);
    for (uint32_t i = 0; i < builder->profile->modules.count; i++) {
        const char *name = builder_text(builder, lbasename(builder->profile->modules.items[i].path));
        pair_map_intern(&names->module_by_path, (uintptr_t)name, 0, i);
    }
    return names;
}

// The executable's own path if Callgrind gives it, or else the command's first word.
static uint32_t find_program(struct reading *reading)
{
    const char *command = reading->file->header.command ?: "";
    AUTO_FREE char *word = xstrndup(command, strcspn(command, " "));
    const char *path = *word ? word : "program";
    ARRAY_EACH (context, reading->file->contexts)
        if (context->object && (strcmp(lbasename(context->object), lbasename(word)) == 0 ||
                                (context->name && strcmp(context->name, "main") == 0)))
            path = context->object;
    uint32_t named = reading->builder->named_program;
    if (named == PROFILE_NONE)
        return module_at(reading, path, true, false);
    const char *name = builder_text(reading->builder, lbasename(path));
    if (!*word || pair_map_find(&reading->names->module_by_path, (uintptr_t)name, 0) == named)
        return named;
    builder_warn(reading->builder, "Valgrind ran %s, not %s.", path, reading->builder->request->program);
    return module_at(reading, path, true, false);
}

static void index_function(struct reading *reading, uint32_t module, const char *name, const char *file,
                           uint32_t function)
{
    struct grind_names *names = reading->names;
    uint64_t key = pair_map_intern(&names->homes, module, (uintptr_t)builder_text(reading->builder, name),
                                   names->homes.count);
    pair_map_intern(&names->own_functions, key, 0, function);
    if (file)
        pair_map_intern(&names->own_functions, key,
                        (uintptr_t)builder_text(reading->builder, lbasename(file)), function);
}

// With the code at hand a function is the one that a real run would show, so the two share a row.
static uint32_t own_function(struct reading *reading, uint32_t module, const struct grind_context *context)
{
    struct builder *builder = reading->builder;
    struct grind_names *names = reading->names;
    struct module *code = builder->images.items[module].code;
    if (!code || !context->name || builder->profile->modules.items[module].is_system)
        return PROFILE_NONE;
    uint32_t fresh = names->indexed.count;
    if (pair_map_intern(&names->indexed, module, 0, fresh) == fresh) {
        size_t count;
        const struct symbol *symbols = module_symbols(code, &count);
        for (size_t i = 0; i < count; i++) {
            uint32_t function = place_function(builder, place_at(builder, module, symbols[i].start));
            AUTO_FREE char *demangled = name_demangled(symbols[i].name);
            const char *file = builder->profile->functions.items[function].file;
            index_function(reading, module, symbols[i].name, file, function);
            index_function(reading, module, demangled, file, function);
        }
    }
    uint32_t key = pair_map_find(&names->homes, module, (uintptr_t)builder_text(builder, context->name));
    uint32_t exact =
        pair_map_find(&names->own_functions, key,
                      (uintptr_t)builder_text(builder, context->file ? lbasename(context->file) : NULL));
    return exact != PAIR_MAP_ABSENT ? exact : pair_map_find(&names->own_functions, key, 0);
}

// Cachegrind names no objects, so only its file tells whose a function is. These are the C library's, as
// distributions build it.
static bool is_system_source(const char *file)
{
    static const char *const patterns[] = {"./*/./*", "./*/../*", "/build/*", "/usr/src/debug/*",
                                           "*/sysdeps/*"};
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        if (fnmatch(patterns[i], file, 0) == 0)
            return true;
    return path_is_system_source(file);
}

static bool is_header(const char *file)
{
    const char *dot = file ? strrchr(lbasename(file), '.') : NULL;
    return !dot || strchr("hHit", dot[1]); // As in .h, .hpp, .inc and .tcc.
}

// Valgrind has demangled it, return type and all, and may have added a version or a clone's suffix.
static char *plain_symbol(const char *name)
{
    const char *clone = strstr(name, " [clone ");
    AUTO_FREE char *bare = xstrndup(name, MIN(clone ? (size_t)(clone - name) : SIZE_MAX, strcspn(name, "@")));
    return strpbrk(bare, "( ") ? xstrdup(bare) : name_origin(bare);
}

static char *short_name(const char *symbol)
{
    if (*symbol == '(' && !starts_with(symbol, "(anonymous")) // Valgrind's own "(below main)".
        return xstrdup(symbol);
    if (!strpbrk(symbol, "(<"))
        return name_short(symbol,
                          starts_with(symbol, "__") && strstr(symbol, "_MOD_") ? NAME_FORTRAN : NAME_C);
    AUTO_FREE char *name = name_shorten(symbol);
    const char *start = name, *operator_at = strstr(name, "operator");
    for (int depth = 0, i = 0; name[i] && name + i != operator_at; i++) {
        depth += (name[i] == '<' || name[i] == '{') - (name[i] == '>' || name[i] == '}');
        start = name[i] == ' ' && !depth ? name + i + 1 : start;
    }
    return xstrdup(*start ? start : symbol);
}

static struct profile_function describe(struct reading *reading, const struct grind_context *context)
{
    struct builder *builder = reading->builder;
    AUTO_FREE char *symbol = context->name ? plain_symbol(context->name) : NULL;
    AUTO_FREE char *name = symbol ? short_name(symbol) : NULL;
    struct profile_function function = {.kind = name && !starts_with(name, "0x") ? PROFILE_NAMED
                                                                                 : PROFILE_UNNAMED,
                                        .name = builder_text(builder, name && *name ? name : "[unnamed]"),
                                        .symbol = builder_text(builder, symbol),
                                        .file = builder_text(builder, context->file),
                                        .module = reading->program};
    bool is_system =
        context->file ? is_system_source(context->file) : !context->object && reading->has_users_source;
    function.is_library = is_system || !name || name_is_reserved(name) || *name == '(';
    if (context->object) {
        function.module = module_at(reading, context->object, false,
                                    path_is_system_library(context->object) ||
                                        starts_with(lbasename(context->object), "vgpreload_"));
        function.is_library |= builder->profile->modules.items[function.module].is_system;
    } else if (function.is_library) {
        function.module = module_at(reading, "[libraries]", false, true);
    }
    return function;
}

// Cachegrind lists code that was inlined under the file that it came from, and so does Callgrind at times.
// So source files tell namesakes apart, but headers do not. The contexts with source files come first.
static uint32_t function_for(struct reading *reading, const struct grind_context *context)
{
    struct grind_names *names = reading->names;
    struct profile_function function = describe(reading, context);
    uint32_t id = own_function(reading, context->object ? function.module : reading->program, context);
    if (id != PROFILE_NONE)
        return id;
    uint64_t key = pair_map_intern(&names->homes, context->object ? function.module : PROFILE_NONE,
                                   (uintptr_t)function.symbol, names->homes.count);
    bool is_apart = !is_header(context->file) && !function.is_library;
    uint32_t fresh = reading->builder->profile->functions.count;
    id = pair_map_intern(&names->function_by_name, key, is_apart ? (uintptr_t)function.file : 0, fresh);
    pair_map_intern(&names->function_by_name, key, 0, id);
    if (id == fresh)
        builder_function(reading->builder, function);
    return id;
}

// Callgrind gives a function the file of its first instruction, which may have been inlined from a system
// header. So this is, for each context that stands for a function, the context with a better file if it has
// one.
static struct grind_context *with_own_files(const struct grind_file *file)
{
    size_t size = file->contexts.count * sizeof *file->contexts.items;
    struct grind_context *contexts = xmemdup(file->contexts.items, size, size);
    AUTO_FREE bool *is_settled = xcalloc(file->contexts.count, sizeof *is_settled);
    const char *last_system_file = NULL;
    ARRAY_EACH (entry, file->entries) {
        uint32_t index = contexts[entry->context].function;
        if (is_settled[index] || !entry->file || entry->file == last_system_file)
            continue;
        is_settled[index] = !is_system_source(entry->file);
        if (!is_settled[index])
            last_system_file = entry->file;
        else if (!contexts[index].file || is_system_source(contexts[index].file))
            contexts[index].file = entry->file;
    }
    return contexts;
}

static void name_functions(struct reading *reading)
{
    size_t count = reading->file->contexts.count;
    AUTO_FREE struct grind_context *contexts = with_own_files(reading->file);
    for (size_t i = 0; i < count && !reading->has_users_source; i++)
        reading->has_users_source = contexts[i].file && !is_system_source(contexts[i].file);
    for (int headers = 0; headers <= 1; headers++)
        for (uint32_t i = 0; i < count; i++)
            if (contexts[i].function == i && is_header(contexts[i].file) == headers)
                reading->functions[i] = function_for(reading, &contexts[i]);
    for (size_t i = 0; i < count; i++)
        reading->functions[i] = reading->functions[contexts[i].function];
}

// A function that is known only by name is taken to start at its first line in the file.
static struct frame frame_of(struct reading *reading, const struct grind_entry *entry)
{
    struct frame frame = {reading->functions[entry->context], builder_text(reading->builder, entry->file),
                          entry->file ? entry->line : 0, 0};
    struct profile_function *function = &reading->builder->profile->functions.items[frame.function];
    if (frame.file == function->file && !function->line)
        function->line = frame.line;
    if (frame.line && function->module != PROFILE_NONE)
        reading->builder->profile->modules.items[function->module].has_lines = true;
    return frame;
}

static void add_metrics(struct reading *reading, uint32_t metrics[GRIND_LIMIT_COLUMNS])
{
    for (uint32_t i = 0; i < reading->file->column_count; i++) {
        const struct grind_column *column = &reading->file->columns[i];
        // Another tool's event must not pass for one of hprof's.
        AUTO_FREE char *name = concat(
            column->name,
            column->is_simulated || (!metric_is_known(column->name) && strcmp(column->name, "system") != 0)
                ? NULL
                : "-events",
            NULL);
        if (!column->is_simulated && !starts_with(reading->file->header.creator ?: "", "callgrind-"))
            builder_warn(reading->builder,
                         "%s is not one of Valgrind's events. It is shown as exact, but may not be.", name);
        struct metric metric = metric_named(name);
        metric.source = column->is_simulated ? METRIC_SIMULATED : METRIC_COUNTED;
        metric.lacks_callers = !reading->file->has_calls;
        metrics[i] = builder_metric(reading->builder, metric, 0);
    }
}

static void add_costs(struct reading *reading)
{
    const struct grind_file *file = reading->file;
    uint32_t metrics[GRIND_LIMIT_COLUMNS];
    add_metrics(reading, metrics);
    AUTO_FREE struct frame *frames = xcalloc(file->entries.count, sizeof *frames);
    for (size_t i = 0; i < file->entries.count; i++) {
        const struct grind_entry *entry = &file->entries.items[i];
        frames[i] = frame_of(reading, entry);
        const char *callee = entry->calls ? file->contexts.items[entry->callee].name : NULL;
        bool is_part =
            callee && (strstr(callee, ".cold") || name_role(callee) == NAME_PART ||
                       (strstr(callee, ".part.") && reading->functions[entry->callee] == frames[i].function));
        if (entry->calls && !is_part)
            simulation_count(reading->builder, frames[i], reading->functions[entry->callee], entry->calls);
    }
    struct grind_stacks stacks = grind_stacks_of(file);
    AUTO_FREE uint32_t *nodes = xcalloc(stacks.nodes.count, sizeof *nodes);
    for (size_t i = 1; i < stacks.nodes.count; i++)
        nodes[i] = builder_node(reading->builder, nodes[stacks.nodes.items[i].parent],
                                frames[stacks.nodes.items[i].entry]);
    ARRAY_EACH (charge, stacks.charges)
        if (metrics[charge->column] != PROFILE_NONE)
            builder_charge(reading->builder, nodes[charge->node], metrics[charge->column],
                           (struct cost){.amount = (double)charge->amount});
    AUTO_FREE char *doubt = grind_doubt_text(stacks.doubtful_share);
    if (doubt)
        builder_warn(reading->builder, "%s", doubt);
    grind_stacks_free(&stacks);
}

// Callgrind may write a file for each thread and each part of one run.
static void add_run(struct reading *reading)
{
    const struct grind_header *header = &reading->file->header;
    struct builder *builder = reading->builder;
    const char *command = header->command ?: "", *space = strchr(command, ' ');
    if (!header->pid || header->pid != reading->names->last_pid)
        builder_run(builder,
                    (struct profile_process){.pid = header->pid,
                                             .rank = -1,
                                             .program = reading->program,
                                             .command = builder_text(builder, command),
                                             .arguments = builder_text(builder, space ? space + 1 : ""),
                                             .host = builder_text(builder, ""),
                                             .is_simulated = true,
                                             .ending = GMON_ENDED});
    reading->names->last_pid = header->pid;
    struct profile_simulation simulation = {
        .simulator = header->creator || reading->file->has_calls ? "Callgrind" : "Cachegrind"};
    memcpy(simulation.caches, header->caches, sizeof simulation.caches);
    for (uint32_t i = 0; i < reading->file->column_count; i++)
        if (reading->file->columns[i].is_simulated)
            simulation_enter(builder, simulation);
}

static bool check_request(const struct builder *builder, struct error *err)
{
    if (builder->profile->estimated)
        return error_set(err,
                         "cannot be shown beside a classic gprof file\nRecord the times with hprof run.");
    return (!builder->request->thread && !builder->request->process) ||
           error_set(err, "is Valgrind's file, in which hprof cannot select threads or processes\nRecord the "
                          "program with hprof run --simulate.");
}

static bool add(struct builder *builder, struct file_bytes bytes, const char *path, struct error *err)
{
    AUTO_GRIND file = {0};
    struct text_file text = {0};
    bool ok = check_request(builder, err) && text_file_of(bytes.data, bytes.size, &text, err) &&
              grind_add(&file, &text, err) &&
              (file.entries.count || error_set(err, "holds no costs; it may be cut short"));
    text_file_free(&text);
    if (!ok)
        return error_prefix(err, path);
    if (file.damage) {
        builder->profile->gaps |= PROFILE_DAMAGED;
        builder_warn(builder, "%s is damaged (%s), so some costs are missing. Run Valgrind again.", path,
                     file.damage);
    }
    AUTO_FREE uint32_t *functions = xcalloc(file.contexts.count, sizeof *functions);
    struct reading reading = {builder, names_of(builder), &file, .functions = functions};
    reading.program = find_program(&reading);
    add_run(&reading);
    name_functions(&reading);
    add_costs(&reading);
    return true;
}

static bool recognises(struct file_bytes bytes)
{
    return grind_recognises(bytes.data, bytes.size);
}

const struct reader grind_reader = {recognises, add};
