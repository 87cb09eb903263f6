#include "analyzer/parallel/losses.h"
#include "analyzer/util/pair_map.h"

#include <hashtab.h>
#include <math.h>

// Of all the threads' time: a smaller item is summed with the others of its cause, and a smaller sum is
// "other".
static const double least_item = 0.01, least_sum = 0.001;
// Calls take the same time as before if they are within this ratio.
static const double same_time = 1.25;

enum { BASE, OTHER, SIDES };

// One function's accounts in both profiles. The base's are scaled to the same work.
struct account {
    const struct profile_function *function; // NULL for time that no code is known for.
    double ns[SIDES][LEDGER_ACCOUNTS];
    double calls[SIDES]; // Per run; NAN if they were not counted.
    double heaviest_ns[SIDES][LEDGER_ACCOUNTS];
    const struct profile_node *heaviest[LEDGER_ACCOUNTS]; // It gives the line.
};

struct accounts {
    ARRAY(struct account) list;
    struct pair_map by_name;
};

static uint64_t hash_texts(const char *first, const char *second)
{
    return (uint64_t)htab_hash_string(first ?: "") << 32 | htab_hash_string(second ?: "");
}

// The profiles are of one build, so a function has the same names and place in both.
static struct account *account_of(struct accounts *accounts, const struct profile_function *function)
{
    uint32_t index = pair_map_intern(
        &accounts->by_name, function ? hash_texts(function->name, function->symbol) : 0,
        function ? hash_texts(function->file, function->unit) + function->line : 0, accounts->list.count);
    if (index == accounts->list.count)
        ARRAY_PUSH(accounts->list, (struct account){.function = function, .calls = {NAN, NAN}});
    return &accounts->list.items[index];
}

// An inlined function goes by the calls of the one that holds it.
static double calls_at(const struct profile *profile, const struct profile_node *node)
{
    const struct profile_function *function = &profile->functions.items[node->function];
    while (function->was_inlined && !function->counted && node->parent) {
        node = &profile->nodes.items[node->parent];
        function = &profile->functions.items[node->function];
    }
    return function->counted ? profile_per_run(profile, (double)function->calls) : NAN;
}

static void add_ledger(struct accounts *accounts, struct accounted_runs runs, int side, double scale)
{
    const struct profile *profile = runs.point->runs.profile;
    // A function can have calls but no samples.
    ARRAY_EACH (function, profile->functions)
        if (function->counted)
            account_of(accounts, function)->calls[side] =
                scale * profile_per_run(profile, (double)function->calls);
    for (size_t i = 0; i < profile->nodes.count; i++)
        for (int kind = 0; kind < LEDGER_ACCOUNTS; kind++) {
            const struct profile_node *node = &profile->nodes.items[i];
            double ns = runs.ledger[i].ns[kind];
            if (ns == 0)
                continue;
            struct account *account =
                account_of(accounts, i ? &profile->functions.items[node->function] : NULL);
            account->ns[side][kind] += scale * ns;
            if (!i || ns <= account->heaviest_ns[side][kind])
                continue;
            account->heaviest_ns[side][kind] = ns;
            account->heaviest[kind] = node;
            if (kind == LEDGER_COMPUTING)
                account->calls[side] = scale * calls_at(profile, node);
        }
}

static double change_ns(const struct account *account, int kind)
{
    return account->ns[OTHER][kind] - account->ns[BASE][kind];
}

static void add_loss(loss_list *losses, const struct account *account, int kind, struct loss loss)
{
    const struct profile_node *node = account->heaviest[kind];
    loss.function = account->function ? profile_label(account->function) : "[no known code]";
    if (node && account->function) {
        loss.file = node->file ?: account->function->file;
        loss.line = node->file ? node->line : account->function->line;
    }
    if (loss.ns != 0)
        ARRAY_PUSH(*losses, loss);
}

// The part of a function's added CPU time that added calls explain.
static double more_work_ns(const struct account *account, double added_ns, double thread_ratio)
{
    double base_ns = account->ns[BASE][LEDGER_COMPUTING],
           calls = account->calls[OTHER] / account->calls[BASE];
    // With no earlier time to go by, all calls are taken to be equally long.
    if (base_ns == 0)
        return isnan(calls) ? added_ns : added_ns * fmax(1 - 1 / calls, 0);
    // Where each thread makes the same calls, they have mostly divided the work. It was repeated only if they
    // take as long as before.
    double time_per_call = (1 + added_ns / base_ns) / calls;
    if (fabs(calls / thread_ratio - 1) < 1e-9)
        return time_per_call < same_time && time_per_call > 1 / same_time
                   ? fmin((calls - 1) * base_ns, added_ns)
                   : 0;
    return fmin(fmax((calls - 1) * base_ns, 0), added_ns);
}

static void add_work(loss_list *losses, const struct account *account, double added_ns, double thread_ratio)
{
    bool ran_before = account->ns[BASE][LEDGER_COMPUTING] > 0;
    bool is_counted = !isnan(account->calls[OTHER]) && (!ran_before || !isnan(account->calls[BASE]));
    if (added_ns <= 0 || !is_counted) {
        add_loss(losses, account, LEDGER_COMPUTING,
                 (struct loss){LOSS_OTHER, added_ns, .is_uncounted = added_ns > 0});
        return;
    }
    double more_ns = more_work_ns(account, added_ns, thread_ratio);
    double ratio = account->calls[OTHER] / account->calls[BASE];
    add_loss(losses, account, LEDGER_COMPUTING, (struct loss){LOSS_MORE_WORK, more_ns, .call_ratio = ratio});
    add_loss(losses, account, LEDGER_COMPUTING,
             (struct loss){LOSS_SLOWER_WORK, added_ns - more_ns, .call_ratio = ratio});
}

static void add_account(loss_list *losses, const struct account *account, double thread_ratio)
{
    double changes_ns[LEDGER_ACCOUNTS];
    for (int kind = 0; kind < LEDGER_ACCOUNTS; kind++)
        changes_ns[kind] = change_ns(account, kind);
    // In weak scaling, serial code that does not grow idles the added threads, but also saves their work.
    for (int kind = LEDGER_COMPUTING; kind < LEDGER_ACCOUNTS; kind++) {
        double saved_ns = fmax(fmin(-changes_ns[kind], changes_ns[LOSS_SERIAL]), 0);
        changes_ns[kind] += saved_ns;
        changes_ns[LOSS_SERIAL] -= saved_ns;
    }
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
        add_loss(losses, account, cause,
                 (struct loss){changes_ns[cause] > 0 ? cause : LOSS_OTHER, .ns = changes_ns[cause]});
    add_work(losses, account, changes_ns[LEDGER_COMPUTING], thread_ratio);
    add_loss(losses, account, LEDGER_INPUT_OUTPUT,
             (struct loss){LOSS_OTHER, changes_ns[LEDGER_INPUT_OUTPUT], .is_blocked = true});
}

// The launcher, the loader and the saving of the profile.
static double outside_ns(const struct speedup_point *point)
{
    const struct profile *profile = point->runs.profile;
    double ns = point->elapsed_ns.value;
    ARRAY_EACH (run, profile->runs)
        ns -= profile_per_run(profile, run->elapsed_ns);
    return point->runs.threads * ns;
}

static int by_size(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    return COMPARE(b->ns, a->ns) ?: COMPARE(a->cause, b->cause) ?: strcmp(a->function, b->function);
}

// The sum keeps the name of the first place that is added to it.
static void add_to_sum(struct loss *sum, struct loss part)
{
    if (sum->function) {
        sum->ns += part.ns;
        sum->others += part.others + 1;
    } else {
        *sum = (struct loss){sum->cause, part.ns,     part.function,    part.file,
                             part.line,  part.others, .call_ratio = NAN};
    }
}

static void sum_small_items(loss_list *losses, double whole_ns)
{
    struct loss sums[LOSS_CAUSES];
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
        sums[cause] = (struct loss){.cause = cause};
    ARRAY_SORT(*losses, by_size);
    size_t kept = 0;
    ARRAY_EACH (loss, *losses)
        if (fabs(loss->ns) >= least_item * whole_ns)
            losses->items[kept++] = *loss;
        else
            add_to_sum(&sums[loss->cause], *loss);
    losses->count = kept;
    for (struct loss *sum = sums; sum < sums + LOSS_CAUSES; sum++)
        if (sum->function && sum->cause != LOSS_OTHER && sum->ns < least_sum * whole_ns)
            add_to_sum(&sums[LOSS_OTHER], *sum);
        else if (sum->function)
            ARRAY_PUSH(*losses, *sum);
    ARRAY_SORT(*losses, by_size);
}

loss_list losses_between(struct accounted_runs base, struct accounted_runs other, double work_ratio)
{
    struct accounts accounts = {0};
    add_ledger(&accounts, base, BASE, work_ratio);
    add_ledger(&accounts, other, OTHER, 1);
    loss_list losses = {0};
    unsigned threads = other.point->runs.threads;
    ARRAY_EACH (account, accounts.list)
        add_account(&losses, account, threads / (base.point->runs.threads * work_ratio));
    double added_ns = outside_ns(other.point) - work_ratio * outside_ns(base.point);
    if (added_ns != 0)
        ARRAY_PUSH(losses, (struct loss){added_ns > 0 ? LOSS_SERIAL : LOSS_OTHER, added_ns,
                                         .function = "[start and exit]"});
    sum_small_items(&losses, threads * other.point->elapsed_ns.value);
    free(accounts.list.items);
    pair_map_free(&accounts.by_name);
    return losses;
}
