#include "analyzer/profile/loops.h"
#include "analyzer/profile/places.h"
#include "analyzer/symbols/flow.h"

// What a loop's own instructions do, without those of the loops within it.
struct census {
    unsigned scalar_floats, vector_floats, vector_integers, vector_moves, scalar_moves;
    unsigned float_bits, integer_bits, move_bits; // The widest.
    uint32_t place_depth;                         // Of the frame that names the loop, plus 1.
};

// The work on one symbol.
struct survey {
    struct builder *builder;
    uint32_t module;
    struct flow flow;
    bool is_counted;
    struct profile_loop *loops; // As the flow's.
    struct census *censuses;
};

static const struct flow_instruction *last_of(const struct survey *survey, uint32_t block)
{
    return &survey->flow.instructions.items[survey->flow.blocks.items[block].last];
}

static uint64_t executions_of(const struct survey *survey, const struct flow_instruction *instruction)
{
    const struct profile_block *block =
        profile_block_at(survey->builder->profile, survey->module, instruction->address);
    return block ? block->executions : 0;
}

// The way on from a conditional jump near a loop's head has a counter of its own, in code that nothing else
// leads to. Where it has none, the loop is marked as not counted.
static uint64_t edge_count(const struct survey *survey, uint32_t from, uint32_t to, struct profile_loop *loop)
{
    const struct profile *profile = survey->builder->profile;
    const struct flow *flow = &survey->flow;
    const struct flow_instruction *last = last_of(survey, from);
    const struct profile_block *block = profile_block_at(profile, survey->module, last->address);
    if (!block || last->operation.flow != FLOW_BRANCH)
        return block ? block->executions : 0;
    if (from + 1 == flow->blocks.count || block + 1 == profile->blocks.items + profile->blocks.count ||
        flow->predecessors.first[from + 2] - flow->predecessors.first[from + 1] != 1) {
        loop->is_counted = false;
        return 0;
    }
    uint64_t not_taken = MIN(block[1].executions, block->executions);
    return to == from + 1 ? not_taken : block->executions - not_taken;
}

static bool leads_to(const struct flow *flow, uint32_t from, uint32_t to)
{
    for (uint32_t i = flow->successors.first[from]; i < flow->successors.first[from + 1]; i++)
        if (flow->successors.targets[i] == to)
            return true;
    return false;
}

// A block outside the loop that this block leads to, or FLOW_NONE.
static uint32_t exit_from(const struct flow *flow, uint32_t loop, uint32_t block)
{
    for (uint32_t i = flow->successors.first[block]; i < flow->successors.first[block + 1]; i++)
        if (!flow_loop_holds(flow, loop, flow->successors.targets[i]))
            return flow->successors.targets[i];
    return FLOW_NONE;
}

// A loop of one block may count in a register, and then the code before it shares its counter. Where a loop
// is tested only at its top, that test runs once more than the body.
static void count_trips(const struct survey *survey, uint32_t index)
{
    const struct flow *flow = &survey->flow;
    struct profile_loop *loop = &survey->loops[index];
    uint32_t header = flow->loops.items[index].header, exit = exit_from(flow, index, header), latches = 0;
    const uint32_t *first = flow->predecessors.targets + flow->predecessors.first[header];
    const uint32_t *end = flow->predecessors.targets + flow->predecessors.first[header + 1];
    bool is_tested_below = false;
    for (const uint32_t *from = first; from < end; from++)
        if (flow_loop_holds(flow, index, *from)) {
            latches++;
            is_tested_below |= exit_from(flow, index, *from) != FLOW_NONE;
        }
    loop->is_counted = true;
    loop->trips = executions_of(survey, &flow->instructions.items[flow->blocks.items[header].first]);
    if (latches == 1 && leads_to(flow, header, header)) {
        loop->entries = loop->trips - MIN(edge_count(survey, header, header, loop), loop->trips);
        return;
    }
    for (const uint32_t *from = first; from < end; from++)
        if (!flow_loop_holds(flow, index, *from))
            loop->entries += edge_count(survey, *from, header, loop);
    if (!is_tested_below && exit != FLOW_NONE && last_of(survey, header)->operation.flow == FLOW_BRANCH)
        loop->trips -= MIN(edge_count(survey, header, exit, loop), loop->trips);
}

static void note_call(const struct survey *survey, const struct flow_instruction *call,
                      struct profile_loop *loop)
{
    struct builder *builder = survey->builder;
    struct code_target target =
        code_call_before(builder->images.items[survey->module].code, call->address + call->operation.size);
    if (target.name && name_role(target.name) == NAME_HOOK)
        return;
    const char *name = builder_text(builder, target.name);
    if (target.kind == CODE_TARGET_LOCAL || target.address) {
        uint32_t callee = place_function(builder, place_at(builder, survey->module, target.address));
        const char *full = builder->profile->functions.items[callee].name;
        AUTO_FREE char *plain = xstrndup(full, strcspn(full, "@"));
        name = builder_text(builder, plain);
    }
    if (!name)
        loop->calls_pointer = true;
    else if (!loop->callee)
        loop->callee = name;
    else
        loop->has_more_callees |= name != loop->callee;
}

static void note_operation(const struct operation *operation, struct census *census)
{
    unsigned bits = operation->vector_bits;
    if (operation->kind == OPERATION_FLOAT) {
        census->scalar_floats += !bits;
        census->vector_floats += bits > 0;
        census->float_bits = MAX(census->float_bits, bits);
    } else if (operation->kind == OPERATION_VECTOR_INTEGER) {
        census->vector_integers++;
        census->integer_bits = MAX(census->integer_bits, bits);
    } else if (operation->kind == OPERATION_VECTOR_MOVE) {
        census->vector_moves++;
        census->move_bits = MAX(census->move_bits, bits);
    } else if (operation->kind == OPERATION_SCALAR_MOVE) {
        census->scalar_moves++;
    }
}

// Of the jumps that repeat or leave a loop, its statement has the first, in the outermost function. Library
// code that was inlined belongs to the user's line that it stands in.
static void offer_place(const struct survey *survey, uint32_t index, uint64_t address)
{
    struct builder *builder = survey->builder;
    struct profile_loop *loop = &survey->loops[index];
    struct census *census = &survey->censuses[index];
    struct place place = place_at(builder, survey->module, address);
    uint32_t depth = place_owner_depth(builder, place);
    struct frame frame = place_frame(builder, place, depth);
    int order = COMPARE(!frame.line, !loop->line) ?: COMPARE(depth + 1, census->place_depth)
                                                  ?: COMPARE(frame.line, loop->line);
    if (census->place_depth && order >= 0)
        return;
    census->place_depth = depth + 1;
    loop->function = frame.function;
    loop->file = frame.file;
    loop->line = frame.line;
}

static void survey_block(const struct survey *survey, uint32_t number)
{
    const struct flow *flow = &survey->flow;
    const struct flow_block *block = &flow->blocks.items[number];
    struct profile_loop *loop = &survey->loops[block->loop];
    for (uint32_t i = block->first; i <= block->last; i++) {
        const struct flow_instruction *instruction = &flow->instructions.items[i];
        uint64_t executions = executions_of(survey, instruction);
        if (survey->is_counted && !executions)
            continue;
        note_operation(&instruction->operation, &survey->censuses[block->loop]);
        loop->costs |= instruction->operation.costs;
        loop->flops += survey->is_counted ? (double)executions * instruction->operation.flops : 0;
        if (instruction->operation.flow == FLOW_CALL)
            note_call(survey, instruction, loop);
    }
    const struct flow_instruction *last = last_of(survey, number);
    bool repeats = leads_to(flow, number, flow->loops.items[block->loop].header);
    if (last->operation.flow == FLOW_BRANCH ? repeats || exit_from(flow, block->loop, number) != FLOW_NONE
                                            : repeats && last->operation.flow == FLOW_JUMP)
        offer_place(survey, block->loop, last->address);
}

// Floating-point arithmetic decides, by the majority of its instructions: a sum may load whole vectors and
// still add one value at a time.
static void judge(const struct census *census, struct profile_loop *loop)
{
    if (census->scalar_floats > census->vector_floats)
        loop->partial_bits = census->float_bits;
    else if (census->vector_floats)
        loop->vector_bits = census->float_bits;
    else if (loop->callee || loop->calls_pointer || loop->has_inner)
        return; // Its vectors only prepare the work.
    else if (census->vector_integers)
        loop->vector_bits = census->integer_bits;
    else if (census->vector_moves > census->scalar_moves)
        loop->vector_bits = census->move_bits;
}

static void add_symbol(struct builder *builder, uint32_t module, const struct symbol *symbol)
{
    struct profile *profile = builder->profile;
    const struct profile_block *entry = profile_block_at(profile, module, symbol->start);
    struct flow flow = flow_create(builder->images.items[module].code, symbol);
    if (!flow.loops.count) {
        flow_free(&flow);
        return;
    }
    AUTO_FREE struct census *censuses = xcalloc(flow.loops.count, sizeof *censuses);
    uint32_t first = profile->loops.count;
    ARRAY_EACH (loop, flow.loops)
        ARRAY_PUSH(profile->loops,
                   (struct profile_loop){
                       .address = flow.instructions.items[flow.blocks.items[loop->header].first].address,
                       .parent = loop->parent == FLOW_NONE ? PROFILE_NONE : first + loop->parent});
    struct survey survey = {
        builder, module, flow, entry && entry->address == symbol->start, &profile->loops.items[first],
        censuses};
    for (uint32_t i = 0; i < flow.blocks.count; i++) {
        const struct flow_block *block = &flow.blocks.items[i];
        if (block->loop == FLOW_NONE)
            continue;
        survey_block(&survey, i);
        const struct flow_instruction *last = last_of(&survey, i);
        ARRAY_PUSH(profile->loop_parts,
                   (struct profile_loop_part){module, first + block->loop,
                                              flow.instructions.items[block->first].address,
                                              last->address + last->operation.size});
    }
    for (uint32_t i = 0; i < flow.loops.count; i++) {
        if (!censuses[i].place_depth)
            offer_place(&survey, i, survey.loops[i].address);
        if (flow.loops.items[i].parent != FLOW_NONE)
            survey.loops[flow.loops.items[i].parent].has_inner = true;
        judge(&censuses[i], &survey.loops[i]);
        if (survey.is_counted)
            count_trips(&survey, i);
    }
    flow_free(&flow);
}

// Parts never overlap, so an address compares equal to the one that holds it.
static int by_place(const void *left, const void *right)
{
    const struct profile_loop_part *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: (a->start >= b->end) - (a->end <= b->start);
}

void loops_add(struct builder *builder)
{
    struct profile *profile = builder->profile;
    struct pair_map seen = {0};
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        uint32_t module = profile->functions.items[node->function].module, fresh = seen.count;
        if (module == PROFILE_NONE || !node->address || !builder->images.items[module].code ||
            (profile->modules.items[module].is_system && module != profile->program))
            continue;
        struct module *code = builder->images.items[module].code;
        const struct symbol *symbol = module_symbol_at(code, node->address);
        profile->has_loop_code |=
            module_info(code)->cpu == MODULE_CPU_X86_64 && !module_info(code)->is_recorded;
        if (symbol && pair_map_intern(&seen, module, symbol->start, fresh) == fresh)
            add_symbol(builder, module, symbol);
    }
    pair_map_free(&seen);
    ARRAY_SORT(profile->loop_parts, by_place);
}

uint32_t profile_loop_at(const struct profile *profile, uint32_t module, uint64_t address)
{
    struct profile_loop_part key = {module, 0, address, address + 1};
    const struct profile_loop_part *part =
        profile->loop_parts.count
            ? bsearch(&key, profile->loop_parts.items, profile->loop_parts.count, sizeof key, by_place)
            : NULL;
    return part ? part->loop : PROFILE_NONE;
}

const char *profile_loop_cost_name(unsigned bit)
{
    static const char *const names[] = {[COST_DIVISION] = "division",
                                        [COST_SQUARE_ROOT] = "square root",
                                        [COST_GATHER] = "gather or scatter",
                                        [COST_ATOMIC] = "atomic operation"};
    return names[bit];
}
