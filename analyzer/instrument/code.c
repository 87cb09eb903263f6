#include "analyzer/instrument/code.h"
#include "analyzer/instrument/cpu.h"
#include "analyzer/util/adjacency.h"
#include "analyzer/util/text.h"

#define NO_FUNCTION UINT32_MAX

// A line that is code, or names a place in it.
struct item {
    uint32_t section, line, function;
};

struct construction {
    const struct source *source;
    const struct layout *layout;
    struct code *code;
    ARRAY(struct item) items;
    uint32_t *step_of_name; // For labels within functions; else NO_STEP.
    bool *names_entry;      // For each name.

    bool at_entry, at_label, at_block_end; // What stands between the last step and the next.
    const uint8_t *end;                    // Of the code seen so far in this section.
};

static const struct source_line *line_of(const struct construction *work, const struct item *item)
{
    return &work->source->lines.items[item->line];
}

static bool is_entry_label(const struct source *source, const struct source_line *line)
{
    if (line->kind != LINE_LABEL)
        return false;
    const struct source_name *name = &source->names.items[line->name];
    return name->is_function && !strstr(name->text, ".cold") && !ends_with(name->text, "$local");
}

// Exception tables mention these labels only as the bounds of ranges.
static bool is_range_bound(const struct source_name *name)
{
    return !name->is_jumped_to && (starts_with(name->text, ".LEH") || starts_with(name->text, ".LF") ||
                                   starts_with(name->text, ".Lfunc_") || starts_with(name->text, ".LCOLD"));
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return COMPARE(a->section, b->section) ?: COMPARE(a->line, b->line);
}

// A function's text runs from its label to its .size directive, and holds that of its cold part.
static bool list_items(struct construction *work, struct error *err)
{
    uint32_t function = NO_FUNCTION;
    for (uint32_t i = 0; i < work->source->lines.count; i++) {
        const struct source_line *line = &work->source->lines.items[i];
        uint32_t section = work->layout->places[i].section;
        if (section && is_entry_label(work->source, line)) {
            function = work->code->functions.count;
            ARRAY_PUSH(work->code->functions, (struct code_function){.name = line->name, .is_naked = true});
        } else if (line->kind == LINE_OTHER && function != NO_FUNCTION &&
                   starts_with(line->text, "\t.size\t")) {
            const char *name = work->source->names.items[work->code->functions.items[function].name].text;
            const char *sized = line->text + strlen("\t.size\t");
            if (starts_with(sized, name) && sized[strlen(name)] == ',')
                function = NO_FUNCTION;
        }
        if (section && function != NO_FUNCTION)
            ARRAY_PUSH(work->items, (struct item){section, i, function});
        else if (line->kind == LINE_INSTRUCTION && section)
            return error_set(err, "it has code outside any function");
        else if (line->kind == LINE_ASM_START && function != NO_FUNCTION)
            return error_set(err, "its inline assembly does not return to the section that it began in");
    }
    ARRAY_SORT(work->items, compare_items);
    return true;
}

// Sums the instructions in these bytes. False if one is cut short, or if flow leaves before the last.
static bool decode_step(const uint8_t *bytes, const uint8_t *end, struct step *step)
{
    struct operation *sum = &step->operation, next;
    *sum = (struct operation){0};
    for (step->instructions = 0; bytes < end; bytes += next.size) {
        if (sum->flow != FLOW_NEXT || !cpu_decode(bytes, end - bytes, &next))
            return false;
        next.flags_read = sum->flags_read | (next.flags_read & ~sum->flags_killed);
        next.flags_killed |= sum->flags_killed;
        next.registers |= sum->registers;
        next.flops += sum->flops;
        next.uses_spare_segment |= sum->uses_spare_segment;
        if (step->instructions++ && (next.kind == OPERATION_REPEATED || sum->kind == OPERATION_REPEATED))
            return false;
        *sum = next;
    }
    return true;
}

static bool uses_spare_segment(const uint8_t *bytes, const uint8_t *end)
{
    struct operation next;
    for (; bytes < end && cpu_decode(bytes, end - bytes, &next); bytes += next.size)
        if (next.uses_spare_segment)
            return true;
    return false;
}

static const struct step *last_step(const struct construction *work)
{
    return work->code->steps.count ? &work->code->steps.items[work->code->steps.count - 1] : NULL;
}

static void add_step(struct construction *work, struct step step)
{
    step.target = NO_STEP;
    step.section = work->layout->places[step.line].section;
    step.is_entry = work->at_entry;
    step.starts_block = work->at_entry || work->at_label || work->at_block_end;
    work->at_entry = work->at_label = false;
    work->at_block_end = step.operation.flow != FLOW_NEXT || step.kind == STEP_OPAQUE_ASM;
    ARRAY_PUSH(work->code->steps, step);
}

static void add_label(struct construction *work, const struct item *item)
{
    const struct source_line *line = line_of(work, item);
    const struct source_name *name = &work->source->names.items[line->name];
    if (is_entry_label(work->source, line) || (work->at_entry && ends_with(name->text, "$local"))) {
        work->names_entry[line->name] = work->at_entry = true;
        work->at_label = false;
    } else if (!is_range_bound(name)) {
        const struct step *last = last_step(work);
        if (work->at_entry || (!work->at_label && last && last->operation.flow == FLOW_BRANCH))
            add_step(work, (struct step){STEP_EDGE, item->line, item->line, .function = item->function});
        work->step_of_name[line->name] = work->code->steps.count;
        work->at_label = true;
    }
}

static void add_padding(struct construction *work, const struct item *item, struct line_place place)
{
    const struct step *last = last_step(work);
    bool is_reached = work->at_entry || work->at_label ||
                      (last && last->operation.flow != FLOW_JUMP && last->operation.flow != FLOW_STOP);
    struct step step = {STEP_PADDING, item->line, item->line + 1, .function = item->function};
    // Long padding starts with a jump over the rest.
    if (!decode_step(place.bytes, place.bytes + place.size, &step))
        step.instructions = 1;
    step.operation = (struct operation){0};
    if (is_reached && place.size)
        add_step(work, step);
}

static void add_asm(struct construction *work, const struct item *item, struct line_place place)
{
    struct step step = {STEP_ASM, item->line, item->line + 1, .function = item->function};
    while (work->source->lines.items[step.end_line - 1].kind != LINE_ASM_END)
        step.end_line++;
    if (!decode_step(place.bytes, place.bytes + place.size, &step) || step.operation.flow != FLOW_NEXT) {
        step.kind = STEP_OPAQUE_ASM;
        step.instructions = 0;
        step.operation = (struct operation){.flags_read = UINT32_MAX,
                                            .uses_spare_segment =
                                                uses_spare_segment(place.bytes, place.bytes + place.size)};
    }
    add_step(work, step);
}

// Returns the last item that the step takes in, or NULL.
static const struct item *add_instruction(struct construction *work, const struct item *first)
{
    const struct item *end = work->items.items + work->items.count;
    const uint8_t *bytes = work->layout->places[first->line].bytes;
    struct step step = {STEP_INSTRUCTION, first->line, .function = first->function};
    bool awaits_call = false;
    for (const struct item *item = first; item < end && item->section == first->section; item++) {
        const struct source_line *line = line_of(work, item);
        if (line->kind != LINE_INSTRUCTION)
            return NULL;
        struct line_place place = work->layout->places[item->line];
        awaits_call |= cpu_begins_linker_sequence(line->text);
        if (!decode_step(bytes, place.bytes + place.size, &step) ||
            (awaits_call && step.operation.flow != FLOW_CALL))
            continue;
        if (awaits_call)
            step.operation = (struct operation){.flags_killed = UINT32_MAX, .registers = UINT32_MAX};
        if (step.operation.kind != OPERATION_NOP && step.operation.kind != OPERATION_LANDING_PAD &&
            !strstr(line->text, CPU_TRAP))
            work->code->functions.items[item->function].is_naked = false;
        step.end_line = item->line + 1;
        work->end = place.bytes + place.size;
        add_step(work, step);
        return item;
    }
    return NULL;
}

static bool list_steps(struct construction *work, struct error *err)
{
    for (const struct item *item = work->items.items; item < work->items.items + work->items.count; item++) {
        struct line_place place = work->layout->places[item->line];
        bool continues = item > work->items.items && item[-1].section == item->section &&
                         item[-1].function == item->function;
        if (continues && place.bytes != work->end)
            return error_set(err, "it has data among the instructions of a function");
        work->end = place.bytes + place.size;
        enum line_kind kind = line_of(work, item)->kind;
        if (kind == LINE_LABEL)
            add_label(work, item);
        else if (kind == LINE_ALIGNMENT)
            add_padding(work, item, place);
        else if (kind == LINE_ASM_START)
            add_asm(work, item, place);
        else if (!(item = add_instruction(work, item)))
            return error_set(err, "it has an instruction that hprof cannot decode");
    }
    return true;
}

static bool link_steps(struct construction *work, struct error *err)
{
    ARRAY_EACH (step, work->code->steps) {
        enum operation_flow flow = step->operation.flow;
        if (flow == FLOW_NEXT || flow == FLOW_STOP || step->operation.is_indirect)
            continue;
        uint32_t name = work->source->lines.items[step->end_line - 1].name;
        if (name == NO_NAME)
            return error_set(err, "it has a jump whose target is no plain name");
        uint32_t target = work->step_of_name[name];
        bool is_local = starts_with(work->source->names.items[name].text, ".L") && !work->names_entry[name];
        if (flow == FLOW_CALL && is_local)
            return error_set(err, "it calls into the middle of a function, as -mindirect-branch does");
        step->leaves_function = flow == FLOW_CALL || (target == NO_STEP && !is_local);
        step->calls_local = work->names_entry[name] && !work->source->names.items[name].is_exported;
        if (!step->leaves_function && target < work->code->steps.count)
            step->target = target;
    }
    return true;
}

// No compiler passes a value in the flags to or from a function.
static uint32_t flags_after(const struct code *code, const struct step *step)
{
    enum operation_flow flow = step->operation.flow;
    uint32_t live = step->target != NO_STEP ? code->steps.items[step->target].live_flags : 0;
    if (flow == FLOW_JUMP && step->operation.is_indirect)
        live |= code->functions.items[step->function].flags_at_labels;
    if ((flow == FLOW_NEXT || flow == FLOW_BRANCH) && step + 1 < code->steps.items + code->steps.count)
        live |= step[1].live_flags;
    return live;
}

static void find_live_flags(struct construction *work)
{
    struct code *code = work->code;
    AUTO_FREE bool *is_computed_target = xcalloc(code->steps.count + 1, sizeof(bool));
    for (size_t i = 0; i < work->source->names.count; i++)
        if (work->step_of_name[i] != NO_STEP && work->source->names.items[i].is_address_taken)
            is_computed_target[work->step_of_name[i]] = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = code->steps.count; i-- > 0;) {
            struct step *step = &code->steps.items[i];
            uint32_t live =
                step->operation.flags_read | (flags_after(code, step) & ~step->operation.flags_killed);
            live = step->is_entry ? 0 : live;
            changed |= live != step->live_flags;
            step->live_flags = live;
            if (is_computed_target[i]) {
                code->functions.items[step->function].has_computed_jumps = true;
                code->functions.items[step->function].flags_at_labels |= live;
            }
        }
    }
}

// The `which`th step that can follow this one, or NO_STEP after the last. A computed jump leads to `cases`.
static uint32_t successor_of(const struct code *code, const struct adjacency *cases, uint32_t index,
                             uint32_t which)
{
    const struct step *step = &code->steps.items[index];
    enum operation_flow flow = step->operation.flow;
    if (flow == FLOW_JUMP && step->operation.is_indirect) {
        uint32_t at = cases->first[step->function] + which;
        return at < cases->first[step->function + 1] ? cases->targets[at] : NO_STEP;
    }
    bool goes_on =
        flow != FLOW_JUMP && flow != FLOW_STOP && index + 1 < code->steps.count && !step[1].is_entry;
    return which < goes_on ? index + 1 : which == goes_on ? step->target : NO_STEP;
}

// Every loop has a jump back to a step that is still on the path of the search.
static void find_loop_heads(struct construction *work)
{
    struct code *code = work->code;
    ARRAY(struct edge) labels = {0};
    for (size_t i = 0; i < work->source->names.count; i++)
        if (work->step_of_name[i] < code->steps.count && work->source->names.items[i].is_address_taken)
            ARRAY_PUSH(labels, (struct edge){code->steps.items[work->step_of_name[i]].function,
                                             work->step_of_name[i]});
    struct adjacency cases = adjacency_of(labels.items, labels.count, code->functions.count);
    AUTO_FREE uint32_t *tried = xcalloc(code->steps.count + 1, sizeof *tried); // How many successors.
    AUTO_FREE uint32_t *path = xcalloc(code->steps.count + 1, sizeof *path);
    AUTO_FREE bool *is_done = xcalloc(code->steps.count + 1, sizeof *is_done);
    for (uint32_t root = 0; root < code->steps.count; root++) {
        size_t depth = code->steps.items[root].is_entry;
        for (path[0] = root; depth;) {
            uint32_t index = path[depth - 1], next = successor_of(code, &cases, index, tried[index]++);
            if (next == NO_STEP)
                is_done[path[--depth]] = true;
            else if (!tried[next])
                path[depth++] = next;
            else if (!is_done[next])
                code->steps.items[next].may_head_loop = true;
        }
    }
    adjacency_free(&cases);
    free(labels.items);
}

bool code_build(const struct source *source, const struct layout *layout, struct code *out, struct error *err)
{
    *out = (struct code){0};
    AUTO_FREE uint32_t *step_of_name = xmalloc((source->names.count + 1) * sizeof *step_of_name);
    AUTO_FREE bool *names_entry = xcalloc(source->names.count + 1, sizeof *names_entry);
    for (size_t i = 0; i < source->names.count; i++)
        step_of_name[i] = NO_STEP;
    struct construction work = {
        source, layout, out, .step_of_name = step_of_name, .names_entry = names_entry, .at_block_end = true};
    bool ok = list_items(&work, err) && list_steps(&work, err) && link_steps(&work, err);
    if (ok) {
        find_live_flags(&work);
        find_loop_heads(&work);
    }
    free(work.items.items);
    return ok;
}

void code_free(struct code *code)
{
    free(code->steps.items);
    free(code->functions.items);
}
