#include "analyzer/grind/stacks.h"
#include "analyzer/util/adjacency.h"
#include "analyzer/util/components.h"

#include <math.h>

enum {
    // A cost is not split into parts below this share of the whole, or paths would multiply at every level.
    FINEST_PARTS = 10000,
    // A graph can have far more paths than lines. After so many steps in a column, no more are followed.
    FREE_STEPS = 20000000,
    STEPS_PER_ENTRY = 100,
    FREE_PATHS = 200000, // The same, for the steps that take memory.
    PATHS_PER_ENTRY = 4,
    ATTEMPTS = 3, // On a JavaScript engine the first leaves an error of 6%, and the others 0.1%.
};

// The entries among which an amount is divided, in the order in which they are tried.
enum choice {
    CHOICE_SCARCE, // Calls that this path may make, and that too few others could.
    CHOICE_TRUE,   // Whatever a true stack could go on to.
    CHOICE_ANY,
};

// An amount on its way through an entry, in the frame under `parent`. Without an entry it marks a return.
struct parcel {
    uint32_t parent, entry, context;
    uint64_t amount;
};

// The stack under which a context's leftover costs go: the one that brought it most.
struct home {
    uint32_t node;
    uint64_t amount;
};

struct unfolding {
    const struct grind_file *file;
    struct grind_stacks stacks;
    struct pair_map node_by_entry;
    struct adjacency entries; // Of each context. An own cost leads to the context itself.
    struct components cycles;
    struct home *homes;
    bool *is_on_path;      // By context.
    uint32_t *activations; // On the path, by function.
    bool marks_recursion;
    ARRAY(struct parcel) parcels;

    // Of the column being divided:
    uint32_t column;
    uint64_t *left;  // By entry: what no path has taken yet.
    bool *is_scarce; // By entry: in an earlier attempt, no path took all its cost.
    uint64_t finest;
    int64_t steps_left, paths_left;
};

#define EACH_ENTRY(entry, unfolding, context)                                                               \
    for (uint32_t at_ = (unfolding)->entries.first[context], entry;                                         \
         at_ < (unfolding)->entries.first[(context) + 1] && (entry = (unfolding)->entries.edge[at_], true); \
         at_++)

static uint32_t callee_of(const struct unfolding *unfolding, uint32_t entry)
{
    return unfolding->file->entries.items[entry].callee;
}

static uint32_t node_of(struct unfolding *unfolding, uint32_t parent, uint32_t entry)
{
    uint32_t fresh = unfolding->stacks.nodes.count;
    uint32_t node = pair_map_intern(&unfolding->node_by_entry, parent, entry, fresh);
    if (node == fresh)
        ARRAY_PUSH(unfolding->stacks.nodes, (struct grind_node){parent, entry});
    return node;
}

// Until a path reaches it, a context's home is the shortest chain of calls to it.
static void find_homes(struct unfolding *unfolding)
{
    size_t count = unfolding->file->contexts.count, queued = 0, done = 0;
    AUTO_FREE uint32_t *queue = xcalloc(count, sizeof *queue);
    AUTO_FREE bool *is_found = xcalloc(count, sizeof *is_found);
    for (size_t i = count; i-- > 0;) {
        uint32_t root = unfolding->cycles.members[i];
        if (!is_found[root])
            is_found[queue[queued++] = root] = true;
        for (; done < queued; done++)
            EACH_ENTRY (entry, unfolding, queue[done]) {
                uint32_t callee = callee_of(unfolding, entry);
                if (callee == GRIND_NONE || is_found[callee])
                    continue;
                is_found[queue[queued++] = callee] = true;
                unfolding->homes[callee].node = node_of(unfolding, unfolding->homes[queue[done]].node, entry);
            }
    }
}

// Whether Callgrind counts a cost once for each level of recursion in the calls to this context.
static bool counts_repeatedly(const struct unfolding *unfolding, uint32_t context)
{
    return context != GRIND_NONE &&
           (!unfolding->marks_recursion || unfolding->file->contexts.items[context].is_recursive);
}

// `next` holds, for each context on the path, the position of the entry by which the path leaves it. Takes
// the smallest of their flows from all of them, and returns the depth of the first that is then empty.
static size_t cancel_cycle(struct unfolding *unfolding, const uint32_t *path, size_t first, size_t end,
                           const uint32_t *next)
{
    const uint32_t *entry_at = unfolding->entries.edge;
    size_t smallest = first;
    for (size_t i = first; i < end; i++)
        if (unfolding->left[entry_at[next[path[i]]]] < unfolding->left[entry_at[next[path[smallest]]]])
            smallest = i;
    uint64_t amount = unfolding->left[entry_at[next[path[smallest]]]];
    for (size_t i = first; i < end; i++)
        unfolding->left[entry_at[next[path[i]]]] -= amount;
    unfolding->steps_left -= (int64_t)(end - first);
    return smallest;
}

// Removes the flow that only goes round among recursive calls. What enters and leaves each context still
// balances, and a path then passes through it once, however deep the recursion was.
static void cancel_cycles(struct unfolding *unfolding)
{
    size_t count = unfolding->file->contexts.count, size = count * sizeof(uint32_t);
    const uint32_t *first = unfolding->entries.first;
    AUTO_FREE uint32_t *next = xmemdup(first, size, size + 1);
    AUTO_FREE uint32_t *path = xcalloc(count, sizeof *path);
    AUTO_FREE uint32_t *depth_of = absent_indexes(count);
    for (uint32_t start = 0; start < count; start++) {
        size_t depth = 0;
        if (counts_repeatedly(unfolding, start))
            depth_of[path[depth++] = start] = 0;
        while (depth && unfolding->steps_left-- > 0) {
            uint32_t context = path[depth - 1];
            if (next[context] == first[context + 1]) {
                depth_of[path[--depth]] = GRIND_NONE;
                continue;
            }
            uint32_t entry = unfolding->entries.edge[next[context]], callee = callee_of(unfolding, entry);
            if (!unfolding->left[entry] || !counts_repeatedly(unfolding, callee) ||
                next[callee] == first[callee + 1]) {
                next[context]++;
            } else if (depth_of[callee] == GRIND_NONE) {
                depth_of[callee] = depth;
                path[depth++] = callee;
            } else {
                size_t kept = cancel_cycle(unfolding, path, depth_of[callee], depth, next) + 1;
                while (depth > kept)
                    depth_of[path[--depth]] = GRIND_NONE;
            }
        }
    }
}

// A true stack enters a function's recursive contexts if, and only if, it is in that function already. Every
// cycle that is left has a context of the other kind, so paths end.
static bool may_take(const struct unfolding *unfolding, uint32_t entry, enum choice choice)
{
    const struct grind_entry *call = &unfolding->file->entries.items[entry];
    if (!unfolding->left[entry] || call->callee == GRIND_NONE)
        return unfolding->left[entry] && choice != CHOICE_SCARCE;
    const struct grind_context *callee = &unfolding->file->contexts.items[call->callee];
    bool is_true = callee->is_recursive == (unfolding->activations[callee->function] > 0);
    if (choice == CHOICE_SCARCE)
        return is_true && unfolding->is_scarce[entry];
    return is_true || (choice == CHOICE_ANY && !unfolding->is_on_path[call->callee]);
}

// Divides the amount among the context's entries, by what each has left. Returns what they could not take.
static uint64_t divide(struct unfolding *unfolding, uint32_t context, uint32_t parent, uint64_t amount,
                       enum choice choice)
{
    uint64_t room = 0;
    EACH_ENTRY (entry, unfolding, context)
        room += may_take(unfolding, entry, choice) ? unfolding->left[entry] : 0;
    unfolding->steps_left -= unfolding->entries.first[context + 1] - unfolding->entries.first[context];
    uint64_t taken = MIN(amount, room), rest = taken;
    double share = room ? (double)taken / (double)room : 0, owed = 0;
    EACH_ENTRY (entry, unfolding, context) {
        if (!rest || !may_take(unfolding, entry, choice))
            continue;
        uint64_t left = unfolding->left[entry];
        room -= left;
        owed += share * (double)left;
        uint64_t part = owed >= (double)MIN(unfolding->finest, left) ? MIN((uint64_t)owed, left) : 0;
        part = MAX(MIN(part, rest), rest > room ? rest - room : 0);
        if (!part)
            continue;
        owed -= (double)part;
        rest -= part;
        unfolding->left[entry] -= part;
        unfolding->paths_left--;
        ARRAY_PUSH(unfolding->parcels, (struct parcel){parent, entry, context, part});
    }
    return amount - taken;
}

static void set_on_path(struct unfolding *unfolding, uint32_t context, bool is_on_path)
{
    unfolding->is_on_path[context] = is_on_path;
    unfolding->activations[unfolding->file->contexts.items[context].function] += is_on_path ? 1 : -1;
}

static void enter(struct unfolding *unfolding, uint32_t context, uint32_t parent, uint64_t amount)
{
    if (amount > unfolding->homes[context].amount)
        unfolding->homes[context] = (struct home){parent, amount};
    if (unfolding->steps_left <= 0 || unfolding->paths_left <= 0)
        return;
    set_on_path(unfolding, context, true);
    ARRAY_PUSH(unfolding->parcels, (struct parcel){.entry = GRIND_NONE, .context = context});
    for (enum choice choice = CHOICE_SCARCE; amount && choice <= CHOICE_ANY; choice++)
        amount = divide(unfolding, context, parent, amount, choice);
}

// Follows every parcel to the instructions where it was spent.
static void deliver(struct unfolding *unfolding)
{
    while (unfolding->parcels.count) {
        struct parcel parcel = unfolding->parcels.items[--unfolding->parcels.count];
        if (parcel.entry == GRIND_NONE) {
            set_on_path(unfolding, parcel.context, false);
            continue;
        }
        uint32_t node = node_of(unfolding, parcel.parent, parcel.entry);
        if (callee_of(unfolding, parcel.entry) != GRIND_NONE)
            enter(unfolding, callee_of(unfolding, parcel.entry), node, parcel.amount);
        else
            ARRAY_PUSH(unfolding->stacks.charges,
                       (struct grind_charge){node, unfolding->column, parcel.amount});
    }
}

// Paths start where more is spent than callers account for: in a thread's first function or a signal handler.
static void start_paths(struct unfolding *unfolding)
{
    const struct grind_file *file = unfolding->file;
    AUTO_FREE int64_t *excess = xcalloc(file->contexts.count, sizeof *excess);
    for (size_t i = 0; i < file->entries.count; i++) {
        excess[file->entries.items[i].context] += (int64_t)unfolding->left[i];
        if (file->entries.items[i].callee != GRIND_NONE)
            excess[file->entries.items[i].callee] -= (int64_t)unfolding->left[i];
    }
    for (size_t i = file->contexts.count; i-- > 0;) {
        uint32_t context = unfolding->cycles.members[i];
        if (excess[context] > 0)
            enter(unfolding, context, 0, (uint64_t)excess[context]);
        deliver(unfolding);
    }
}

// Callers come first, so that a library's leftover costs still go to the functions that called it.
static void place_leftovers(struct unfolding *unfolding)
{
    const uint32_t *cycle_of = unfolding->cycles.of_node;
    for (size_t i = unfolding->file->contexts.count; i-- > 0;) {
        uint32_t context = unfolding->cycles.members[i];
        EACH_ENTRY (entry, unfolding, context) {
            uint32_t callee = callee_of(unfolding, entry);
            uint64_t left = unfolding->left[entry];
            if (!left || (callee != GRIND_NONE && cycle_of[callee] == cycle_of[context]))
                continue;
            ARRAY_PUSH(unfolding->parcels,
                       (struct parcel){unfolding->homes[context].node, entry, context, left});
            deliver(unfolding);
        }
    }
}

static void attempt_column(struct unfolding *unfolding)
{
    const struct grind_file *file = unfolding->file;
    uint64_t whole = 0;
    for (size_t i = 0; i < file->entries.count; i++) {
        const struct grind_entry *entry = &file->entries.items[i];
        unfolding->left[i] = entry->callee == entry->context ? 0 : file->costs[unfolding->column].items[i];
        whole += entry->callee == GRIND_NONE ? unfolding->left[i] : 0;
    }
    unfolding->finest = MAX(whole / FINEST_PARTS, 1);
    unfolding->steps_left = FREE_STEPS + STEPS_PER_ENTRY * (int64_t)file->entries.count;
    unfolding->paths_left = FREE_PATHS + PATHS_PER_ENTRY * (int64_t)file->entries.count;
    cancel_cycles(unfolding);
    start_paths(unfolding);
}

// Returns whether it found any more.
static bool mark_scarce(struct unfolding *unfolding)
{
    bool has_more = false;
    for (uint32_t i = 0; i < unfolding->file->entries.count; i++)
        if (unfolding->left[i] && callee_of(unfolding, i) != GRIND_NONE && !unfolding->is_scarce[i])
            has_more = unfolding->is_scarce[i] = true;
    return has_more;
}

// Sharing in proportion starves a call that only some paths may make, so the next attempt serves it first.
static void divide_column(struct unfolding *unfolding, uint32_t column)
{
    size_t charged = unfolding->stacks.charges.count, entries = unfolding->file->entries.count;
    unfolding->column = column;
    memset(unfolding->is_scarce, 0, entries * sizeof(bool));
    int attempts = 0;
    do {
        unfolding->stacks.charges.count = charged;
        attempt_column(unfolding);
    } while (++attempts < ATTEMPTS && unfolding->steps_left > 0 && unfolding->paths_left > 0 &&
             mark_scarce(unfolding));
    place_leftovers(unfolding);
}

// Homes and earlier attempts leave nodes without costs.
static void drop_unused_nodes(struct grind_stacks *stacks)
{
    struct grind_node *nodes = stacks->nodes.items;
    AUTO_FREE uint32_t *numbers = xcalloc(stacks->nodes.count, sizeof *numbers); // At first, whether used.
    ARRAY_EACH (charge, stacks->charges)
        numbers[charge->node] = true;
    for (size_t i = stacks->nodes.count; i-- > 1;)
        numbers[nodes[i].parent] |= numbers[i];
    uint32_t kept = 1;
    numbers[0] = 0;
    for (size_t i = 1; i < stacks->nodes.count; i++)
        if (numbers[i]) {
            nodes[kept] = (struct grind_node){numbers[nodes[i].parent], nodes[i].entry};
            numbers[i] = kept++;
        }
    stacks->nodes.count = kept;
    ARRAY_EACH (charge, stacks->charges)
        charge->node = numbers[charge->node];
}

static uint32_t function_at(const struct grind_file *file, uint32_t entry)
{
    return file->contexts.items[file->entries.items[entry].context].function;
}

// For each node, whether no node above it is of the same function. The caller frees it.
static bool *find_outermost(const struct grind_file *file, const struct grind_stacks *stacks)
{
    size_t count = stacks->nodes.count;
    const struct grind_node *nodes = stacks->nodes.items;
    AUTO_FREE uint32_t *first_child = xcalloc(count, sizeof *first_child);
    AUTO_FREE uint32_t *next_sibling = xcalloc(count, sizeof *next_sibling);
    AUTO_FREE uint32_t *activations = xcalloc(file->contexts.count, sizeof *activations);
    bool *is_outermost = xcalloc(count, sizeof *is_outermost);
    for (uint32_t i = 1; i < count; i++) {
        next_sibling[i] = first_child[nodes[i].parent];
        first_child[nodes[i].parent] = i;
    }
    for (uint32_t node = 0; node || first_child[0];) {
        uint32_t child = first_child[node];
        if (child) {
            first_child[node] = next_sibling[child];
            is_outermost[child] = !activations[function_at(file, nodes[child].entry)]++;
        } else {
            activations[function_at(file, nodes[node].entry)]--;
        }
        node = child ?: nodes[node].parent;
    }
    return is_outermost;
}

// A function's true total is what its outermost calls spent. This holds the stacks against that.
static double greatest_error(const struct grind_file *file, const struct grind_stacks *stacks,
                             uint32_t column, const bool *is_outermost)
{
    AUTO_FREE double *subtrees = xcalloc(stacks->nodes.count, sizeof *subtrees);
    AUTO_FREE double *errors = xcalloc(file->contexts.count, sizeof *errors);
    ARRAY_EACH (charge, stacks->charges)
        subtrees[charge->node] += charge->column == column ? (double)charge->amount : 0;
    for (size_t i = stacks->nodes.count; i-- > 1;) {
        subtrees[stacks->nodes.items[i].parent] += subtrees[i];
        errors[function_at(file, stacks->nodes.items[i].entry)] += is_outermost[i] ? subtrees[i] : 0;
    }
    for (uint32_t i = 0; i < file->entries.count; i++) {
        const struct grind_entry *entry = &file->entries.items[i];
        if (!file->contexts.items[entry->context].is_recursive && entry->callee != entry->context)
            errors[function_at(file, i)] -= (double)file->costs[column].items[i];
    }
    double greatest = 0;
    for (size_t i = 0; i < file->contexts.count; i++)
        greatest = fmax(greatest, fabs(errors[i]));
    return subtrees[0] > 0 ? fmin(greatest / subtrees[0], 1) : 0;
}

struct grind_stacks grind_stacks_of(const struct grind_file *file)
{
    size_t count = file->contexts.count;
    AUTO_FREE struct edge *edges = xcalloc(file->entries.count, sizeof *edges);
    for (size_t i = 0; i < file->entries.count; i++) {
        const struct grind_entry *entry = &file->entries.items[i];
        edges[i] =
            (struct edge){entry->context, entry->callee == GRIND_NONE ? entry->context : entry->callee};
    }
    AUTO_FREE struct home *homes = xcalloc(count, sizeof *homes);
    AUTO_FREE bool *is_on_path = xcalloc(count, sizeof *is_on_path);
    AUTO_FREE uint32_t *activations = xcalloc(count, sizeof *activations);
    AUTO_FREE uint64_t *left = xcalloc(file->entries.count, sizeof *left);
    AUTO_FREE bool *is_scarce = xcalloc(file->entries.count, sizeof *is_scarce);
    struct unfolding unfolding = {
        file,           .is_scarce = is_scarce,   .entries = adjacency_of(edges, file->entries.count, count),
        .homes = homes, .is_on_path = is_on_path, .activations = activations,
        .left = left};
    unfolding.cycles =
        components_find((struct digraph){count, unfolding.entries.first, unfolding.entries.targets});
    ARRAY_EACH (context, file->contexts)
        unfolding.marks_recursion |= context->is_recursive;
    ARRAY_PUSH(unfolding.stacks.nodes, (struct grind_node){0, GRIND_NONE});
    find_homes(&unfolding);
    for (uint32_t column = 0; column < file->column_count; column++)
        divide_column(&unfolding, column);
    drop_unused_nodes(&unfolding.stacks);
    AUTO_FREE bool *is_outermost = find_outermost(file, &unfolding.stacks);
    for (uint32_t column = 0; column < file->column_count; column++)
        unfolding.stacks.doubtful_share = fmax(unfolding.stacks.doubtful_share,
                                               greatest_error(file, &unfolding.stacks, column, is_outermost));
    pair_map_free(&unfolding.node_by_entry);
    adjacency_free(&unfolding.entries);
    components_free(&unfolding.cycles);
    free(unfolding.parcels.items);
    return unfolding.stacks;
}

void grind_stacks_free(struct grind_stacks *stacks)
{
    free(stacks->nodes.items);
    free(stacks->charges.items);
}

char *grind_doubt_text(double doubtful_share)
{
    enum { LEAST_PERCENT = 1 };
    if (100 * doubtful_share < LEAST_PERCENT)
        return NULL;
    return xasprintf(
        "Callgrind does not record whole stacks, so in this program's recursion a total may be off by "
        "up to %.0f%% of the whole. Functions' own figures are exact. For truer totals, record with "
        "--separate-callers=6 or more.",
        ceil(100 * doubtful_share));
}
