#include "analyzer/profile/machine_code.h"
#include "analyzer/symbols/disassembly.h"
#include "analyzer/util/text.h"

struct reading {
    struct module *module;
    const struct profile_function *function;
    struct code_stretch stretch;
    struct machine_code *code;
};

static bool is_same_function(const struct source_function *source, const struct profile_function *function)
{
    AUTO_FREE char *symbol = text_clean(source->symbol);
    return function->symbol && source->line == function->line && strcmp(symbol, function->symbol) == 0;
}

static const char *kept(struct machine_code *code, const char *text)
{
    return text ? pool_copy(&code->strings, text) : NULL;
}

static void add_instruction(void *context, uint64_t address, const char *text)
{
    struct reading *reading = context;
    struct machine_code *code = reading->code;
    if (code->instructions.count) {
        struct machine_instruction *last = &code->instructions.items[code->instructions.count - 1];
        last->end = MIN(last->end, address);
    }
    struct source_frame frames[MODULE_MAX_FRAMES];
    size_t count = module_frames(reading->module, address, frames), depth = 0;
    while (depth < count && !is_same_function(frames[depth].function, reading->function))
        depth++;
    if (count && depth == count)
        return;
    const struct symbol *symbol = reading->stretch.symbol;
    ARRAY_PUSH(code->instructions,
               (struct machine_instruction){.address = address,
                                            .end = reading->stretch.end,
                                            .text = kept(code, text),
                                            .symbol = kept(code, symbol ? symbol->name : NULL),
                                            .file = kept(code, count ? frames[depth].file : NULL),
                                            .line = count ? frames[depth].line : 0,
                                            .inlined = kept(code, depth ? frames[0].function->name : NULL)});
}

static bool add_stretch_at(struct reading *reading, uint64_t address, struct error *err)
{
    if (!address || address < reading->stretch.end)
        return true;
    struct code_stretch stretch = disassembly_stretch_at(reading->module, address);
    if (stretch.start == stretch.end)
        return true;
    reading->stretch = stretch;
    return disassemble(reading->module, stretch, add_instruction, reading, err);
}

bool machine_code_read(const struct profile *profile, const struct profile_function *function,
                       const uint64_t *addresses, size_t count, struct machine_code *out, struct error *err)
{
    *out = (struct machine_code){0};
    if (function->module == PROFILE_NONE)
        return error_set(err, "%s is not code", function->name);
    const struct profile_module *module = &profile->modules.items[function->module];
    if (module->state != PROFILE_MODULE_FOUND)
        return error_set(err, "the build of %s that was profiled is gone; run the program again",
                         module->path);
    struct reading reading = {.function = function, .code = out};
    if (!module_open(profile_real_path(profile, module->path), &reading.module, err))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i <= count; i++) {
        if (i == count || function->address <= addresses[i])
            ok = add_stretch_at(&reading, function->address, err);
        ok = ok && (i == count || add_stretch_at(&reading, addresses[i], err));
    }
    module_free(reading.module);
    return ok && (out->instructions.count ||
                  error_set(err, "no copy of %s was found in %s", function->name, module->path));
}

void machine_code_free(struct machine_code *code)
{
    free(code->instructions.items);
    pool_free(&code->strings);
}
