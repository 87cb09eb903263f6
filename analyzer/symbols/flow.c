#include "analyzer/symbols/flow.h"
#include "analyzer/symbols/code.h"
#include "analyzer/util/search.h"
#include "analyzer/util/text.h"

typedef ARRAY(struct edge) edge_list;
typedef ARRAY(uint32_t) block_list;

static void decode(struct module *module, const struct symbol *symbol, struct flow *flow)
{
    size_t size = 0;
    const uint8_t *bytes = module_code_at(module, symbol->start, &size);
    size = bytes && module_info(module)->cpu == MODULE_CPU_X86_64 ? MIN(size, symbol->size) : 0;
    struct operation next;
    for (size_t at = 0; at < size && operation_decode_x86_64(bytes + at, size - at, &next); at += next.size)
        ARRAY_PUSH(flow->instructions, (struct flow_instruction){symbol->start + at, next});
}

// The instruction that a direct jump leads to, or FLOW_NONE.
static uint32_t target_of(const struct flow *flow, const struct flow_instruction *jump)
{
    const struct operation *operation = &jump->operation;
    if ((operation->flow != FLOW_JUMP && operation->flow != FLOW_BRANCH) || operation->is_indirect)
        return FLOW_NONE;
    uint64_t address = jump->address + operation->size + (uint64_t)operation->distance;
    size_t count = COUNT_UP_TO(flow->instructions, address);
    return count && flow->instructions.items[count - 1].address == address ? count - 1 : FLOW_NONE;
}

// A small function without a return or a jump elsewhere, as those that report a fatal error are.
static bool has_no_exit(struct module *module, const struct symbol *symbol)
{
    enum { MOST_BYTES = 512 };
    struct flow flow = {0};
    if (symbol && symbol->size <= MOST_BYTES)
        decode(module, symbol, &flow);
    bool may_return = !flow.instructions.count;
    ARRAY_EACH (at, flow.instructions)
        may_return |= at->operation.flow != FLOW_NEXT && at->operation.flow != FLOW_CALL &&
                      target_of(&flow, at) == FLOW_NONE;
    free(flow.instructions.items);
    return !may_return;
}

// Unrelated code follows such a call, and falling into it would close loops that do not exist.
static bool never_returns(struct module *module, const struct flow_instruction *call)
{
    static const char *const names[] = {"abort",          "exit",           "_exit",
                                        "longjmp",        "siglongjmp",     "_longjmp",
                                        "__longjmp_chk",  "pthread_exit",   "__assert_fail",
                                        "__cxa_throw",    "__cxa_rethrow",  "__stack_chk_fail",
                                        "_Unwind_Resume", "_ZSt9terminatev"};
    struct code_target target = code_call_before(module, call->address + call->operation.size);
    for (size_t i = 0; target.name && i < ARRAY_SIZE(names); i++)
        if (strcmp(target.name, names[i]) == 0)
            return true;
    if (target.name &&
        (strstr(target.name, "__throw_") || starts_with(target.name, "_gfortran_runtime_error") ||
         starts_with(target.name, "_gfortran_os_error")))
        return true;
    return target.kind == CODE_TARGET_LOCAL && has_no_exit(module, module_symbol_at(module, target.address));
}

// Padding after a jump is in no block. Fills `block_at` for each block's first instruction.
static void split_blocks(struct module *module, struct flow *flow, uint32_t *block_at)
{
    AUTO_FREE bool *is_target = xcalloc(flow->instructions.count, sizeof *is_target);
    ARRAY_EACH (at, flow->instructions) {
        if (target_of(flow, at) != FLOW_NONE)
            is_target[target_of(flow, at)] = true;
        if (at->operation.flow == FLOW_CALL && never_returns(module, at))
            at->operation.flow = FLOW_STOP;
    }
    enum operation_flow before = FLOW_BRANCH;
    for (uint32_t i = 0; i < flow->instructions.count; i++) {
        const struct operation *operation = &flow->instructions.items[i].operation;
        if ((before == FLOW_JUMP || before == FLOW_STOP) && operation->kind == OPERATION_NOP && !is_target[i])
            continue;
        if (is_target[i] || (before != FLOW_NEXT && before != FLOW_CALL)) {
            block_at[i] = flow->blocks.count;
            ARRAY_PUSH(flow->blocks, (struct flow_block){i, i, FLOW_NONE});
        }
        flow->blocks.items[flow->blocks.count - 1].last = i;
        before = operation->flow;
    }
}

// Jump tables are not read. A block that nothing else leads to is taken as a case of the last indirect jump
// before it, or else of the first.
static void add_cases(const struct flow *flow, edge_list *edges)
{
    AUTO_FREE bool *is_reached = xcalloc(flow->blocks.count, sizeof *is_reached);
    ARRAY_EACH (edge, *edges)
        is_reached[edge->to] = true;
    uint32_t jump = FLOW_NONE, first_jump = FLOW_NONE;
    for (uint32_t i = 0; i < flow->blocks.count; i++) {
        const struct operation *last = &flow->instructions.items[flow->blocks.items[i].last].operation;
        if (!is_reached[i] && jump != FLOW_NONE)
            ARRAY_PUSH(*edges, (struct edge){jump, i});
        jump = last->flow == FLOW_JUMP && last->is_indirect ? i : jump;
        first_jump = MIN(first_jump, jump);
    }
    for (uint32_t i = 1; first_jump != FLOW_NONE && i <= first_jump; i++)
        if (!is_reached[i])
            ARRAY_PUSH(*edges, (struct edge){first_jump, i});
}

static void link_blocks(struct flow *flow, const uint32_t *block_at)
{
    edge_list edges = {0};
    for (uint32_t i = 0; i < flow->blocks.count; i++) {
        const struct flow_instruction *last = &flow->instructions.items[flow->blocks.items[i].last];
        if (target_of(flow, last) != FLOW_NONE)
            ARRAY_PUSH(edges, (struct edge){i, block_at[target_of(flow, last)]});
        if (last->operation.flow != FLOW_JUMP && last->operation.flow != FLOW_STOP &&
            i + 1 < flow->blocks.count)
            ARRAY_PUSH(edges, (struct edge){i, i + 1});
    }
    add_cases(flow, &edges);
    flow->successors = adjacency_of(edges.items, edges.count, flow->blocks.count);
    ARRAY_EACH (edge, edges)
        *edge = (struct edge){edge->to, edge->from};
    flow->predecessors = adjacency_of(edges.items, edges.count, flow->blocks.count);
    free(edges.items);
}

struct dominance {
    block_list order;    // The blocks that can be reached, in postorder.
    uint32_t *rank;      // A block's place in that order, or FLOW_NONE.
    uint32_t *dominator; // The nearest other block through which every way to this one leads.
};

static void order_blocks(const struct flow *flow, struct dominance *dominance)
{
    AUTO_FREE uint32_t *next_edge = absent_indexes(flow->blocks.count);
    block_list path = {0};
    ARRAY_PUSH(path, 0);
    next_edge[0] = flow->successors.first[0];
    while (path.count) {
        uint32_t block = path.items[path.count - 1];
        if (next_edge[block] == flow->successors.first[block + 1]) {
            dominance->rank[block] = dominance->order.count;
            ARRAY_PUSH(dominance->order, path.items[--path.count]);
            continue;
        }
        uint32_t next = flow->successors.targets[next_edge[block]++];
        if (next_edge[next] == FLOW_NONE) {
            next_edge[next] = flow->successors.first[next];
            ARRAY_PUSH(path, next);
        }
    }
    free(path.items);
}

static uint32_t common_dominator(const struct dominance *dominance, uint32_t a, uint32_t b)
{
    while (a != b)
        if (dominance->rank[a] < dominance->rank[b])
            a = dominance->dominator[a];
        else
            b = dominance->dominator[b];
    return a;
}

// The iterative method of Cooper, Harvey and Kennedy.
static void find_dominators(const struct flow *flow, struct dominance *dominance)
{
    dominance->dominator[0] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = dominance->order.count - 1; i-- > 0;) {
            uint32_t block = dominance->order.items[i], common = FLOW_NONE;
            for (uint32_t j = flow->predecessors.first[block]; j < flow->predecessors.first[block + 1]; j++) {
                uint32_t from = flow->predecessors.targets[j];
                if (dominance->dominator[from] != FLOW_NONE)
                    common = common == FLOW_NONE ? from : common_dominator(dominance, common, from);
            }
            changed |= common != dominance->dominator[block];
            dominance->dominator[block] = common;
        }
    }
}

static void push_predecessors(const struct flow *flow, uint32_t block, block_list *pending)
{
    for (uint32_t i = flow->predecessors.first[block]; i < flow->predecessors.first[block + 1]; i++)
        ARRAY_PUSH(*pending, flow->predecessors.targets[i]);
}

// Walks back to the header from the blocks that jump back to it. Inner loops have been found already.
static void find_loop(struct flow *flow, const struct dominance *dominance, uint32_t header)
{
    block_list pending = {0};
    for (uint32_t i = flow->predecessors.first[header]; i < flow->predecessors.first[header + 1]; i++) {
        uint32_t from = flow->predecessors.targets[i];
        if (dominance->rank[from] <= dominance->rank[header] &&
            common_dominator(dominance, from, header) == header)
            ARRAY_PUSH(pending, from);
    }
    uint32_t loop = flow->loops.count;
    if (pending.count) {
        ARRAY_PUSH(flow->loops, (struct flow_loop){header, FLOW_NONE});
        flow->blocks.items[header].loop = loop;
    }
    while (pending.count) {
        uint32_t block = pending.items[--pending.count], inner = flow->blocks.items[block].loop;
        while (inner != FLOW_NONE && flow->loops.items[inner].parent != FLOW_NONE)
            inner = flow->loops.items[inner].parent;
        if (inner == loop || dominance->rank[block] == FLOW_NONE)
            continue;
        if (inner == FLOW_NONE)
            flow->blocks.items[block].loop = loop;
        else
            flow->loops.items[inner].parent = loop;
        push_predecessors(flow, inner == FLOW_NONE ? block : flow->loops.items[inner].header, &pending);
    }
    free(pending.items);
}

struct flow flow_create(struct module *module, const struct symbol *symbol)
{
    struct flow flow = {0};
    decode(module, symbol, &flow);
    if (!flow.instructions.count)
        return flow;
    AUTO_FREE uint32_t *block_at = absent_indexes(flow.instructions.count);
    split_blocks(module, &flow, block_at);
    link_blocks(&flow, block_at);

    AUTO_FREE uint32_t *rank = absent_indexes(flow.blocks.count);
    AUTO_FREE uint32_t *dominator = absent_indexes(flow.blocks.count);
    struct dominance dominance = {.rank = rank, .dominator = dominator};
    order_blocks(&flow, &dominance);
    find_dominators(&flow, &dominance);
    ARRAY_EACH (block, dominance.order)
        find_loop(&flow, &dominance, *block);
    free(dominance.order.items);
    return flow;
}

void flow_free(struct flow *flow)
{
    free(flow->instructions.items);
    free(flow->blocks.items);
    free(flow->loops.items);
    adjacency_free(&flow->successors);
    adjacency_free(&flow->predecessors);
}

bool flow_loop_holds(const struct flow *flow, uint32_t loop, uint32_t block)
{
    uint32_t inner = flow->blocks.items[block].loop;
    while (inner < loop)
        inner = flow->loops.items[inner].parent;
    return inner == loop;
}
