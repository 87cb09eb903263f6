// Period by period, the time that the threads do not fill with work is handed out in this order, until none
// is left: to the queue for a CPU; to locks; to serial work, which idles the other p - 1; to the threads that
// have more to do than the rest; to MPI and spinning; and to whatever goes on meanwhile. So a thread that
// spins at a barrier is blamed on the code that it waits for, and counts as spinning only if there is none.
#include "analyzer/parallel/ledger.h"
#include "analyzer/parallel/pieces.h"

#include <math.h>

// How far a thread has fallen behind its team through no fault of its work. If it then finishes last, the
// others idle because of this, and not because the work was shared unequally.
struct arrears {
    double lock_ns, queue_ns;
    struct piece lock; // Where it last waited for one.
};

// One thread within the period.
struct member {
    uint32_t lane;
    struct piece *first, *end;
    double ns[PIECE_KINDS];
    double serial_queue_ns, parallel_queue_ns; // The parts of its time in the queue that held up its work.
    double load_ns;                            // How long its part of the parallel work kept it.
};

struct books {
    const struct profile *profile;
    struct ledger_entry *entries;
    double threads;
    struct arrears *arrears;         // By lane.
    double *team_ns, *member_ns;     // By function. Zero between uses.
    struct piece *first, *end;       // Of the period.
    double ns[PIECE_KINDS], idle_ns; // In the period; the latter is what is yet to be explained.
    ARRAY(struct member) members;
};

#define EACH_PIECE(piece, owner) for (struct piece *piece = (owner)->first; piece < (owner)->end; piece++)

enum {
    WORK = 1 << PIECE_SERIAL | 1 << PIECE_PARALLEL,
    AWAKE = ((1 << PIECE_KINDS) - 1) & ~(1 << PIECE_QUEUED | 1 << PIECE_ASLEEP)
};

static double take_idle(struct books *books, double wanted_ns)
{
    double ns = fmax(fmin(wanted_ns, books->idle_ns), 0);
    books->idle_ns -= ns;
    return ns;
}

// Shares `ns` among the pieces of some kinds, in proportion. False if there are none.
static bool share_among(struct books *books, unsigned kinds, bool needs_site, enum loss_cause cause,
                        double ns)
{
    double sum = 0;
    EACH_PIECE (piece, books)
        sum += kinds & 1U << piece->kind && piece->has_site >= needs_site ? piece->ns : 0;
    EACH_PIECE (piece, books)
        if (sum > 0 && kinds & 1U << piece->kind && piece->has_site >= needs_site)
            books->entries[piece->site].ns[cause] += ns * piece->ns / sum;
    return sum > 0;
}

// A pool's idle threads have none of the user's code on their stacks, so the other threads' code stands in.
static void blame(struct books *books, unsigned kinds, enum loss_cause cause, double ns)
{
    if (ns > 0 && !share_among(books, kinds, true, cause, ns) &&
        !share_among(books, AWAKE, true, cause, ns) && !share_among(books, kinds, false, cause, ns))
        books->entries[0].ns[cause] += ns;
}

static void blame_lock(struct books *books, const struct piece *piece, double ns)
{
    bool spins = books->profile->nodes.items[piece->node].activity == ACTIVITY_SPIN_LOCKING;
    books->entries[piece->site].ns[spins ? LOSS_SPINNING : LOSS_LOCK] += ns;
}

// Reading and sleeping are part of the job too, but fill only the CPUs that nothing else wants.
static void book_work(struct books *books)
{
    double blocked_ns = 0, room_ns = books->idle_ns;
    EACH_PIECE (piece, books)
        if (piece_is_work(piece) && piece->is_blocked)
            blocked_ns += piece->ns;
        else if (piece->kind <= PIECE_LOCK)
            room_ns -= piece->ns;
    double blocked_share = blocked_ns > 0 ? fmin(fmax(room_ns, 0) / blocked_ns, 1) : 0;
    EACH_PIECE (piece, books)
        if (piece_is_work(piece)) {
            piece->ns *= piece->is_blocked ? blocked_share : 1;
            books->entries[piece->site].ns[piece->is_blocked ? LEDGER_INPUT_OUTPUT : LEDGER_COMPUTING] +=
                piece->ns;
            books->idle_ns -= piece->ns;
        }
}

static double awake_ns_of(const struct member *member)
{
    double ns = 0;
    for (int kind = 0; kind < PIECE_KINDS; kind++)
        ns += AWAKE & 1 << kind ? member->ns[kind] : 0;
    return ns;
}

// A waiter that is woken has to queue for a CPU, mostly to find the lock taken again. A free CPU would not
// have helped, so the locks get their share of its time in the queue.
static void move_queue_to_locks(struct books *books, struct member *member)
{
    double lock_ns = member->ns[PIECE_LOCK];
    double moved_ns = lock_ns > 0 ? member->ns[PIECE_QUEUED] * lock_ns / awake_ns_of(member) : 0;
    EACH_PIECE (piece, member)
        piece->ns += piece->kind == PIECE_LOCK && lock_ns > 0 ? moved_ns * piece->ns / lock_ns : 0;
    member->ns[PIECE_LOCK] += moved_ns;
    member->ns[PIECE_QUEUED] -= moved_ns;
    books->ns[PIECE_LOCK] += moved_ns;
    books->ns[PIECE_QUEUED] -= moved_ns;
}

static void find_members(struct books *books)
{
    books->members.count = 0;
    memset(books->ns, 0, sizeof books->ns);
    EACH_PIECE (piece, books) {
        if (piece == books->first || piece[-1].lane != piece->lane)
            ARRAY_PUSH(books->members, (struct member){.lane = piece->lane, .first = piece});
        struct member *member = &books->members.items[books->members.count - 1];
        member->end = piece + 1;
        member->ns[piece->kind] += piece->ns;
        books->ns[piece->kind] += piece->ns;
        if (piece->kind == PIECE_LOCK)
            books->arrears[piece->lane].lock = *piece;
    }
    ARRAY_EACH (member, books->members) {
        move_queue_to_locks(books, member);
        const double *ns = member->ns;
        double unlocked_ns = awake_ns_of(member) - ns[PIECE_LOCK];
        member->serial_queue_ns = unlocked_ns > 0 ? ns[PIECE_QUEUED] * ns[PIECE_SERIAL] / unlocked_ns : 0;
        member->parallel_queue_ns =
            ns[PIECE_QUEUED] * (unlocked_ns > 0 ? ns[PIECE_PARALLEL] / unlocked_ns : 1);
        member->load_ns = ns[PIECE_PARALLEL] + ns[PIECE_LOCK] + member->parallel_queue_ns;
    }
}

static void blame_locks(struct books *books)
{
    double ns = take_idle(books, books->ns[PIECE_LOCK]);
    EACH_PIECE (piece, books)
        if (piece->kind == PIECE_LOCK && ns > 0)
            blame_lock(books, piece, ns * piece->ns / books->ns[PIECE_LOCK]);
}

static void blame_serial_work(struct books *books)
{
    double work_ns = books->ns[PIECE_SERIAL], queue_ns = 0;
    ARRAY_EACH (member, books->members)
        queue_ns += member->serial_queue_ns;
    if (work_ns <= 0)
        return;
    double ns = take_idle(books, (books->threads - 1) * (work_ns + queue_ns));
    blame(books, 1 << PIECE_SERIAL, LOSS_SERIAL, ns * work_ns / (work_ns + queue_ns));
    blame(books, 1 << PIECE_SERIAL, LOSS_NO_CPU, ns * queue_ns / (work_ns + queue_ns));
}

static double arrears_ns(const struct arrears *arrears)
{
    return arrears->lock_ns + arrears->queue_ns;
}

// Returns the part of the arrears that was paid off.
static struct arrears pay_off(struct arrears *arrears, double ns)
{
    double share = ns > 0 && arrears_ns(arrears) > 0 ? fmin(ns / arrears_ns(arrears), 1) : 0;
    struct arrears paid = {share * arrears->lock_ns, share * arrears->queue_ns, arrears->lock};
    arrears->lock_ns -= paid.lock_ns;
    arrears->queue_ns -= paid.queue_ns;
    return paid;
}

// A delay that the whole team shares puts nobody behind, and a thread that idles has caught up.
static void update_arrears(struct books *books, double most_load_ns)
{
    double common_ns = INFINITY, loaded = 0;
    ARRAY_EACH (member, books->members) {
        struct arrears *arrears = &books->arrears[member->lane];
        arrears->lock_ns += member->ns[PIECE_LOCK];
        arrears->queue_ns += member->parallel_queue_ns;
        pay_off(arrears, most_load_ns - member->load_ns);
        if (member->load_ns > most_load_ns / 2) {
            common_ns = fmin(common_ns, arrears_ns(arrears));
            loaded++;
        }
    }
    if (loaded >= books->threads)
        ARRAY_EACH (member, books->members)
            pay_off(&books->arrears[member->lane], common_ns);
}

static void add_by_function(const struct books *books, const struct piece *first, const struct piece *end,
                            double *sums, bool clears)
{
    for (const struct piece *piece = first; piece < end; piece++) {
        double *sum = &sums[piece_function(books->profile, piece)];
        *sum = clears ? 0 : *sum + (piece->kind == PIECE_PARALLEL ? piece->ns : 0);
    }
}

// The part of a piece by which its function, on its thread, exceeds the team's mean.
static double excess_ns(const struct books *books, const struct piece *piece)
{
    uint32_t function = piece_function(books->profile, piece);
    if (piece->kind != PIECE_PARALLEL || piece->ns <= 0)
        return 0;
    return piece->ns * fmax(1 - books->team_ns[function] / books->threads / books->member_ns[function], 0);
}

// The others idled for `ns` in all, because this member had `late_ns` more to do.
static void blame_member(struct books *books, const struct member *member, double ns, double late_ns)
{
    struct arrears paid = pay_off(&books->arrears[member->lane], late_ns);
    if (paid.lock_ns > 0)
        blame_lock(books, &paid.lock, ns * paid.lock_ns / late_ns);
    blame(books, WORK, LOSS_NO_CPU, ns * paid.queue_ns / late_ns);
    ns -= ns * arrears_ns(&paid) / late_ns;

    add_by_function(books, member->first, member->end, books->member_ns, false);
    double sum = 0;
    EACH_PIECE (piece, member)
        sum += excess_ns(books, piece);
    EACH_PIECE (piece, member)
        books->entries[piece->site].ns[LOSS_IMBALANCE] += sum > 0 ? ns * excess_ns(books, piece) / sum : 0;
    blame(books, WORK, LOSS_IMBALANCE, sum > 0 ? 0 : ns);
    add_by_function(books, member->first, member->end, books->member_ns, true);
}

static void blame_imbalance(struct books *books)
{
    double most_ns = 0, mean_ns = 0, above_mean_ns = 0;
    ARRAY_EACH (member, books->members) {
        most_ns = fmax(most_ns, member->load_ns);
        mean_ns += member->load_ns / books->threads;
    }
    update_arrears(books, most_ns);
    if (most_ns <= mean_ns)
        return;
    double ns = take_idle(books, books->threads * (most_ns - mean_ns));
    ARRAY_EACH (member, books->members)
        above_mean_ns += fmax(member->load_ns - mean_ns, 0);
    // The mean load of the threads that finished early: the others are late by what they have beyond it.
    double early = books->threads, early_ns = books->threads * mean_ns;
    ARRAY_EACH (member, books->members)
        if (member->load_ns > mean_ns) {
            early--;
            early_ns -= member->load_ns;
        }
    early_ns = early > 0 ? fmin(early_ns / early, mean_ns) : mean_ns;
    add_by_function(books, books->first, books->end, books->team_ns, false);
    ARRAY_EACH (member, books->members)
        if (member->load_ns > mean_ns)
            blame_member(books, member, ns * (member->load_ns - mean_ns) / above_mean_ns,
                         member->load_ns - early_ns);
    add_by_function(books, books->first, books->end, books->team_ns, true);
}

// With no thread awake, the program waits for the world outside, where one of its threads says.
static void blame_sleepers(struct books *books, double length_ns)
{
    double sum = 0;
    EACH_PIECE (piece, books) {
        bool waits_for_world = piece->kind == PIECE_ASLEEP && piece->has_site &&
                               books->profile->nodes.items[piece->node].activity == ACTIVITY_WORKING;
        piece->ns = waits_for_world ? piece->ns : 0;
        sum += piece->ns;
    }
    share_among(books, 1 << PIECE_ASLEEP, true, LOSS_SERIAL,
                take_idle(books, books->threads * fmin(sum, length_ns)));
}

static void settle_period(struct books *books, double length_ns)
{
    books->idle_ns = books->threads * length_ns;
    book_work(books);
    find_members(books);
    blame(books, WORK, LOSS_NO_CPU, take_idle(books, books->ns[PIECE_QUEUED]));
    blame_locks(books);
    blame(books, 1 << PIECE_MPI_START, LOSS_SERIAL, take_idle(books, books->ns[PIECE_MPI_START]));
    blame_serial_work(books);
    blame_imbalance(books);
    blame(books, 1 << PIECE_MESSAGE, LOSS_COMMUNICATION, take_idle(books, books->ns[PIECE_MESSAGE]));
    blame(books, 1 << PIECE_SPINNING, LOSS_SPINNING, take_idle(books, books->ns[PIECE_SPINNING]));
    // Threads that take turns, or sleep at barriers, faster than a period can show.
    if (books->ns[PIECE_ASLEEP] > 0)
        blame(books, 1 << PIECE_PARALLEL, LOSS_IMBALANCE,
              take_idle(books, (books->threads - 1) * books->ns[PIECE_PARALLEL]));
    blame_sleepers(books, length_ns);
}

static void settle_run(struct books *books, const struct piece_source *source, uint32_t run)
{
    double elapsed_ns = books->profile->runs.items[run].elapsed_ns;
    piece_list pieces = pieces_of_run(source, run);
    for (size_t first = 0, end = 0; first < pieces.count; first = end) {
        uint32_t period = pieces.items[first].period;
        while (end < pieces.count && pieces.items[end].period == period)
            end++;
        books->first = &pieces.items[first];
        books->end = &pieces.items[end];
        settle_period(books, fmin(fmax(elapsed_ns - (double)period * PERIOD_NS, 0), PERIOD_NS));
    }
    free(pieces.items);
}

struct ledger_entry *ledger_create(const struct profile *profile, unsigned threads)
{
    struct piece_source source = piece_source_create(profile);
    struct books books = {.profile = profile,
                          .entries = xcalloc(profile->nodes.count, sizeof *books.entries),
                          .threads = threads,
                          .arrears = xcalloc(source.lanes.lanes.count, sizeof *books.arrears),
                          .team_ns = xcalloc(profile->functions.count, sizeof(double)),
                          .member_ns = xcalloc(profile->functions.count, sizeof(double))};
    double unexplained_ns = 0;
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        settle_run(&books, &source, run);
        unexplained_ns += threads * profile_per_run(profile, profile->runs.items[run].elapsed_ns);
    }
    for (size_t node = 0; node < profile->nodes.count; node++)
        for (double *ns = books.entries[node].ns; ns < books.entries[node].ns + LEDGER_ACCOUNTS; ns++) {
            *ns = profile_per_run(profile, *ns);
            unexplained_ns -= *ns;
        }
    books.entries[0].ns[LOSS_OTHER] += unexplained_ns;
    piece_source_free(&source);
    free(books.arrears);
    free(books.team_ns);
    free(books.member_ns);
    free(books.members.items);
    return books.entries;
}
