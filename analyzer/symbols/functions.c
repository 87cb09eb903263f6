// functions.c: decides which pieces of code are one source function, from symbols, DWARF or a recording.
#include "analyzer/symbols/code.h"
#include "analyzer/symbols/debug.h"
#include "analyzer/symbols/rust.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"

// Constructors and destructors come in several mangled variants, which demangle alike.
static const char *identity_of(struct module *module, const char *symbol)
{
    return starts_with(symbol, "_Z") ? pool_take(&module->strings, name_demangled(symbol))
                                     : pool_copy(&module->strings, symbol);
}

// `identity` and `place` together tell a function from all others. A new one has no name yet.
static struct source_function *intern(struct module *module, const char *identity, uint64_t place)
{
    struct function_table *table = &module->functions;
    uint32_t index = pair_map_intern(&table->by_identity, key_of(identity), place, table->all.count);
    if (index == table->all.count) {
        ARRAY_PUSH(table->all, xcalloc(1, sizeof(struct source_function)));
        table->all.items[index]->index = index;
    }
    return table->all.items[index];
}

// A number for a place in the source, as part of an identity. Never 0, and odd, so never a pooled string.
static uint64_t place_of(struct module *module, const char *file, uint32_t line, uint32_t column)
{
    struct pair_map *places = &module->functions.places;
    return 2 * (uint64_t)pair_map_intern(places, key_of(file), (uint64_t)line << 32 | column, places->count) +
           1;
}

static bool in_system_file(struct module *module, const char *file)
{
    struct pair_map *verdicts = &module->functions.system_files;
    uint32_t verdict = pair_map_find(verdicts, key_of(file), 0);
    return verdict != PAIR_MAP_ABSENT
               ? verdict
               : pair_map_intern(verdicts, key_of(file), 0, path_is_system_source(file));
}

static bool is_system(struct module *module, const struct source_function *function)
{
    if (module->info.is_system || ends_with(function->symbol, "@plt"))
        return true;
    if (rust_is_standard(function->symbol))
        return true;
    return function->file ? in_system_file(module, function->file) : name_is_reserved(function->name);
}

static char *origin_of(const struct module *module, const char *symbol)
{
    return module->language == NAME_VERBATIM && !starts_with(symbol, "_Z") ? xstrdup(symbol)
                                                                           : name_origin(symbol);
}

static bool is_resolver(const struct module *module, const char *name)
{
    return pair_map_find(&module->table.resolvers, key_of(pool_find(&module->strings, name)), 0) !=
           PAIR_MAP_ABSENT;
}

// glibc names the variants of an IFUNC after it, as in __strlen_avx2, and its internal aliases __GI_name.
static char *public_name(struct module *module, const struct symbol *symbol)
{
    char *name = origin_of(module, symbol->name + (starts_with(symbol->name, "__GI_") ? strlen("__GI_") : 0));
    if (symbol->is_global || !starts_with(name, "__") || module->table.resolvers.count == 0)
        return name;
    AUTO_FREE char *stem = xstrdup(name);
    const char *bare = stem + strlen(starts_with(stem, "__ieee754_") ? "__ieee754_" : "__");
    for (char *cut; (cut = strrchr(stem, '_')) > bare;) {
        *cut = '\0';
        if (is_resolver(module, bare) || is_resolver(module, stem)) {
            free(name);
            return xstrdup(is_resolver(module, bare) || bare != stem + 2 ? bare : stem);
        }
    }
    return name;
}

// A static or Windows program holds the C library, with nothing to mark it but what it lacks: hooks and debug
// information.
static bool is_linked_in_library(struct module *module, const struct symbol *symbol)
{
    if ((module->info.is_elf && !module->info.is_static) || strcmp(symbol->name, "main") == 0 ||
        code_is_instrumented(module, symbol) != CODE_NO)
        return false;
    struct debug_frame frames[MODULE_MAX_FRAMES];
    const struct symbol *entry = module_symbol_named(module, "main");
    return module->info.calls_mcount || module->info.calls_cyg_hooks || module->info.has_blocks ||
           (entry && debug_frames(module, entry->start, frames) > 0);
}

// hprof's runtime, where it is linked in, has functions with libc's names, such as sigaction.
static bool is_in_runtime(const struct module *module, const struct symbol *symbol)
{
    return module->runtime_start <= symbol->start && symbol->start < module->runtime_end;
}

// The body that a module procedure's entry points share is named as if it were in no module. It follows them.
static const struct symbol *module_procedure_before(struct module *module, const struct symbol *body,
                                                    const char *name)
{
    enum { MOST_ENTRY_POINTS = 64 };
    AUTO_FREE char *ending = xasprintf("_MOD_%.*s", (int)strlen(name) - ends_with(name, "_"), name);
    for (int back = 1; back <= MIN(body - module->table.symbols.items, MOST_ENTRY_POINTS); back++)
        if (ends_with(body[-back].name, ending))
            return body - back;
    return NULL;
}

// The symbol that this one is a clone of, or itself.
static const struct symbol *original_of(struct module *module, const struct symbol *symbol, const char *name)
{
    if (strcmp(name, symbol->name) == 0)
        return symbol;
    const struct symbol *original = symbol_table_find(module, name, symbol->file);
    if (!original && (original = symbol_table_find(module, name, NULL)) && original->file && symbol->file)
        original = NULL; // Another file's static function.
    if (!original && starts_with(symbol->name, "master."))
        original = module_procedure_before(module, symbol, name);
    // Nested functions and LTO's renamed statics are numbered, but are no copies of their namesakes.
    const char *suffix = starts_with(symbol->name, name) ? symbol->name + strlen(name) : "";
    bool is_namesake =
        starts_with(suffix, ".lto_priv") || (suffix[0] == '.' && suffix[1] >= '0' && suffix[1] <= '9');
    return original && !is_namesake ? original : symbol;
}

static struct source_function *function_of_symbol(struct module *module, const struct symbol *symbol)
{
    struct function_table *table = &module->functions;
    uint32_t index = pair_map_find(&table->by_symbol, symbol->start, 0);
    if (index != PAIR_MAP_ABSENT)
        return table->all.items[index];
    const char *name = pool_take(&module->strings, public_name(module, symbol));
    const struct symbol *original = original_of(module, symbol, name);
    index = pair_map_find(&table->by_symbol, original->start, 0);
    if (index != PAIR_MAP_ABSENT)
        return table->all.items[pair_map_intern(&table->by_symbol, symbol->start, 0, index)];
    if (original != symbol && !is_resolver(module, name))
        name = pool_take(&module->strings, public_name(module, original));
    // clang's OpenMP bodies all have one name, and only debug information says whose they are.
    uint64_t place =
        name[0] == '.' ? place_of(module, name, symbol->start >> 32, symbol->start) : key_of(original->file);
    struct source_function *function =
        intern(module, identity_of(module, name), is_resolver(module, name) ? 0 : place);
    if (!function->name) {
        function->symbol = name;
        function->name = pool_take(&module->strings, name_short(name, module->language));
        function->is_system = is_system(module, function) || is_in_runtime(module, original) ||
                              is_linked_in_library(module, original);
    }
    pair_map_intern(&table->by_symbol, symbol->start, 0, function->index);
    return function;
}

// gcc records no linkage name for a function that is local to its file, and for a constructor one that no
// linker sees. An out-of-line copy has a real one.
static const char *symbol_of_entry(struct module *module, const struct debug_function *entry)
{
    const struct symbol *code = entry->code ? module_symbol_at(module, entry->code) : NULL;
    const char *copy = code ? pool_take(&module->strings, origin_of(module, code->name)) : NULL;
    if (entry->linkage_name) {
        const char *recorded = pool_take(&module->strings, origin_of(module, entry->linkage_name));
        return copy && copy != recorded && identity_of(module, copy) == identity_of(module, recorded)
                   ? copy
                   : recorded;
    }
    // In C the name is the symbol, and the copy may be shared with an identical function.
    if (copy && (!entry->name || (entry->is_cpp && starts_with(copy, "_Z")) || starts_with(copy, "MAIN__")))
        return copy;
    return NULL;
}

// The older mangling gives a generic function's instances one name, but debug information has their
// arguments.
static struct source_function *intern_rust_entry(struct module *module, const char *symbol,
                                                 const struct debug_function *entry)
{
    const char *arguments = rust_legacy_end(symbol) && entry->name ? strchr(entry->name, '<') : NULL;
    AUTO_FREE char *plain = name_signature(symbol);
    const char *path = plain ? plain : symbol;
    int length = (int)strcspn(path, "(");
    const char *signature = pool_take(
        &module->strings, xasprintf("%.*s%s%s", length, path, arguments ? arguments : "", path + length));
    struct source_function *function =
        intern(module, signature, place_of(module, entry->file, entry->line, 0));
    if (!function->name) {
        function->symbol = symbol;
        function->name = pool_take(&module->strings, name_short(symbol, NAME_C));
        function->signature = arguments ? signature : NULL;
        function->file = entry->file;
        function->line = entry->line;
        function->is_system = is_system(module, function);
    }
    return function;
}

static struct source_function *intern_entry(struct module *module, Dwarf_Die *die,
                                            const struct debug_function *entry)
{
    struct string_pool *strings = &module->strings;
    const char *symbol = symbol_of_entry(module, entry);
    if (symbol && rust_is_symbol(symbol))
        return intern_rust_entry(module, symbol, entry);
    const char *source_name = symbol;
    if (entry->name && entry->is_cpp && !entry->linkage_name)
        source_name = pool_take(strings, debug_qualified_name(module, die));
    else if (entry->name)
        source_name = pool_take(strings, origin_of(module, entry->name));
    else if (!symbol)
        return NULL;
    bool is_unique = entry->is_external && (entry->linkage_name || !entry->is_cpp);
    // gcc spells all the lambdas of one function and signature alike, and so a template's instances for them.
    bool needs_symbol = entry->linkage_name || strstr(source_name, "<lambda");
    struct source_function *function =
        intern(module, needs_symbol && symbol ? identity_of(module, symbol) : source_name,
               is_unique ? 0 : place_of(module, entry->file, entry->line, entry->column));
    if (function->name)
        return function;
    if (symbol && starts_with(symbol, "_Z"))
        function->name = pool_take(strings, name_short(symbol, NAME_C));
    else if (entry->is_cpp)
        function->name = pool_take(strings, name_shorten(source_name));
    else if (module->language == NAME_ADA)
        function->name = pool_take(strings, name_short(source_name, NAME_ADA));
    else
        function->name = source_name;
    function->symbol = symbol ? symbol : entry->is_cpp ? function->name : source_name;
    function->signature = !symbol && entry->is_cpp ? source_name : NULL;
    function->file = entry->file;
    function->line = entry->line;
    function->is_system = is_system(module, function);
    return function;
}

// gcc describes a coroutine's parts under its plain name, so only their symbols give them away.
static const struct symbol *coroutine_part_of(struct module *module, const struct debug_function *entry)
{
    const struct symbol *symbol =
        entry->is_artificial && entry->code ? module_symbol_at(module, entry->code) : NULL;
    return symbol && strstr(symbol->name, ".Frame.") ? symbol : NULL;
}

static bool is_outlined_body(struct module *module, const struct debug_function *entry)
{
    const char *name = entry->name ? entry->name : entry->linkage_name;
    return (name && name_is_outlined_body(name)) || coroutine_part_of(module, entry);
}

// Replaces an outlined body by the function that it was taken from. False if that cannot be found.
static bool find_host(struct module *module, const struct debug_function *entry, Dwarf_Die *die)
{
    const struct symbol *part = coroutine_part_of(module, entry);
    if (!part)
        return debug_find_host(module, die);
    AUTO_FREE char *name = name_origin(part->name);
    const struct symbol *start = original_of(module, part, name);
    struct debug_frame frames[MODULE_MAX_FRAMES];
    size_t count = start != part ? debug_frames(module, start->start, frames) : 0;
    if (count > 0)
        *die = frames[count - 1].function;
    return count > 0 || debug_find_named(module, part->start, name, die) || debug_find_host(module, die);
}

// NULL if the entry has no name. `by_entry` holds twice the function's index, plus 1 for an outlined body.
static const struct source_function *function_of_entry(struct module *module, Dwarf_Die die, bool *is_body)
{
    enum { DEEPEST_REGION = 16 };
    struct function_table *table = &module->functions;
    uint64_t key = key_of(die.addr);
    uint32_t known = pair_map_find(&table->by_entry, key, 0);
    if (known == PAIR_MAP_ABSENT) {
        struct debug_function entry = debug_describe(module, &die);
        bool is_outlined = is_outlined_body(module, &entry);
        for (int i = 0;
             i < DEEPEST_REGION && is_outlined_body(module, &entry) && find_host(module, &entry, &die); i++)
            entry = debug_describe(module, &die);
        const struct source_function *function = intern_entry(module, &die, &entry);
        if (!function)
            return NULL;
        known = pair_map_intern(&table->by_entry, key, 0, 2 * function->index + is_outlined);
    }
    *is_body = known & 1;
    return table->all.items[known / 2];
}

// A function that was split and then put together again looks as if it had been inlined into itself, at
// its first line. That is no recursion.
static bool is_own_part(const struct source_frame *inner, const struct source_frame *outer,
                        bool inner_is_body)
{
    return inner->function == outer->function &&
           (inner_is_body || outer->line == 0 || outer->line == outer->function->line);
}

// A thunk, a stand-in or a shared body belongs to the function that it serves. NULL for other code.
static const struct source_function *function_of_target(struct module *module, const struct symbol *symbol)
{
    const struct symbol *target = symbol ? variant_target(module, symbol) : NULL;
    if (target)
        return variant_target(module, target) ? NULL : module_function_at(module, target->start);
    target = symbol ? variant_served(module, symbol) : NULL;
    return target && !variant_target(module, target) ? module_function_at(module, target->start) : NULL;
}

static size_t frames_from_dwarf(struct module *module, uint64_t address, const struct symbol *symbol,
                                struct source_frame *frames)
{
    struct debug_frame found[MODULE_MAX_FRAMES];
    size_t found_count = debug_frames(module, address, found), count = 0;
    const struct source_function *target = function_of_target(module, symbol);
    // When gcc finds two functions to be identical, it gives the second one's code no range.
    if (found_count == 0 && symbol && found[0].line && !target) {
        AUTO_FREE char *name = origin_of(module, symbol->name);
        found_count = debug_find_named(module, address, name, &found[0].function);
    }
    bool inner_is_body = false, is_body = false;
    for (size_t i = 0; i < found_count; i++, inner_is_body = is_body) {
        struct source_frame frame = {NULL, found[i].file, found[i].line, false};
        bool is_last = i + 1 == found_count;
        frame.function = is_last && target ? target : function_of_entry(module, found[i].function, &is_body);
        if (!frame.function && is_last && symbol)
            frame.function = function_of_symbol(module, symbol);
        struct source_frame *inner = count > 0 ? &frames[count - 1] : NULL;
        if (inner && inner->function == frame.function &&
            debug_wraps(module, &found[i].function, &found[i - 1].function))
            inner->is_passed_on = true;
        else if (frame.function && !(inner && is_own_part(inner, &frame, inner_is_body)))
            frames[count++] = frame;
    }
    if (count == 0 && symbol)
        frames[count++] = (struct source_frame){target ? target : function_of_symbol(module, symbol),
                                                found[0].file, found[0].line, false};
    return count;
}

static const struct source_function *function_of_record(struct module *module,
                                                        const struct recorded_frame *frame)
{
    const char *file = frame->function_file;
    struct source_function *function = intern(module, identity_of(module, frame->function),
                                              file ? place_of(module, file, frame->function_line, 0) : 0);
    if (!function->name) {
        function->symbol = frame->function;
        function->name = pool_take(&module->strings, name_short(frame->function, module->language));
        function->file = file;
        function->line = frame->function_line;
        function->is_system = is_system(module, function);
    }
    return function;
}

static size_t frames_from_recording(struct module *module, uint32_t first, struct source_frame *frames)
{
    size_t count = 0;
    for (uint32_t at = first; at != 0; at = module->recording.frames.items[at].outer) {
        const struct recorded_frame *frame = &module->recording.frames.items[at];
        count -= count == MODULE_MAX_FRAMES;
        frames[count++] =
            (struct source_frame){function_of_record(module, frame), frame->file, frame->line, false};
    }
    return count;
}

// So that an address with a symbol but no recorded location joins the same function as its neighbours.
static void tie_symbols_to_recording(struct module *module)
{
    struct recording *recording = &module->recording;
    recording->is_tied = true;
    ARRAY_EACH (frame, recording->frames) {
        if (frame->outer)
            pair_map_intern(&module->functions.inlined, function_of_record(module, frame)->index, 0, 0);
        const struct symbol *symbol =
            frame->function && !frame->outer ? module_symbol_at(module, frame->address) : NULL;
        if (symbol)
            pair_map_intern(&module->functions.by_symbol, symbol->start, 0,
                            function_of_record(module, frame)->index);
    }
}

size_t module_frames(struct module *module, uint64_t address, struct source_frame frames[MODULE_MAX_FRAMES])
{
    const struct module_info *info = &module->info;
    const struct symbol *symbol = module_symbol_at(module, address);
    if (info->is_recorded) {
        if (!module->recording.is_tied)
            tie_symbols_to_recording(module);
        uint32_t first = pair_map_find(&module->recording.by_address, address, 0);
        if (first != PAIR_MAP_ABSENT)
            return frames_from_recording(module, first, frames);
    } else if (info->has_debug_info && !info->is_system) {
        // Unpacking the C library's debug information would take longer than a whole report.
        return frames_from_dwarf(module, address, symbol, frames);
    }
    const struct source_function *target = function_of_target(module, symbol);
    if (symbol)
        frames[0] =
            (struct source_frame){target ? target : function_of_symbol(module, symbol), NULL, 0, false};
    return symbol != NULL;
}

const struct source_function *module_function_at(struct module *module, uint64_t address)
{
    struct source_frame frames[MODULE_MAX_FRAMES];
    size_t count = module_frames(module, address, frames);
    return count ? frames[count - 1].function : NULL;
}

// Steps through the static functions whose debug entries start at an address. Start with `cursor` 0.
const struct source_function *function_at_same_address(struct module *module, uint64_t address,
                                                       uint64_t *cursor)
{
    const struct source_function *function = NULL;
    bool is_body;
    for (Dwarf_Die die; !function && debug_next_starting_at(module, address, cursor, &die);)
        if (!debug_describe(module, &die).is_external)
            function = function_of_entry(module, die, &is_body);
    return function;
}

bool module_function_was_inlined(struct module *module, const struct source_function *function)
{
    struct function_table *table = &module->functions;
    if (!function->file || module->info.is_system)
        return false;
    // All the instances of a template share a place, so each place is gone through only once.
    uint32_t places = table->checked_places.count, cursor = 0;
    if (pair_map_intern(&table->checked_places, key_of(function->file), function->line, places) == places)
        for (Dwarf_Die die; debug_next_inlined(module, function->file, function->line, &cursor, &die);) {
            bool is_body;
            const struct source_function *inlined = function_of_entry(module, die, &is_body);
            if (inlined && !is_body)
                pair_map_intern(&table->inlined, inlined->index, 0, 0);
        }
    return pair_map_find(&table->inlined, function->index, 0) != PAIR_MAP_ABSENT;
}

char *module_inlined_names(struct module *module)
{
    if (module->info.is_recorded)
        return xstrdup(module->recording.inlined ? module->recording.inlined : "");
    struct output_file names;
    FILE *out = output_file_open(&names);
    struct pair_map listed = {0};
    Dwarf_Die die;
    for (uint32_t i = 0; debug_inlined_at(module, i, &die); i++) {
        // Naming every inlined function of the C++ library would take longer than the report.
        const char *file = debug_describe(module, &die).file;
        bool is_body;
        const struct source_function *function =
            file && !path_is_system_source(file) ? function_of_entry(module, die, &is_body) : NULL;
        if (function && !is_body && pair_map_intern(&listed, key_of(function->name), 0, i) == i)
            fprintf(out, "%s\n", function->name);
    }
    pair_map_free(&listed);
    fclose(out);
    return names.bytes;
}

void functions_free(struct function_table *table)
{
    ARRAY_EACH (function, table->all)
        free(*function);
    free(table->all.items);
    pair_map_free(&table->by_identity);
    pair_map_free(&table->by_symbol);
    pair_map_free(&table->by_entry);
    pair_map_free(&table->places);
    pair_map_free(&table->checked_places);
    pair_map_free(&table->inlined);
    pair_map_free(&table->system_files);
}
