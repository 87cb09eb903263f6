#include "runtime/store/record.h"

void record_init(struct record *record)
{
    *record = (struct record){.arcs = TABLE_OF(struct arc_row, 3),
                              .samples = TABLE_OF(struct sample_row, 2),
                              .counts = TABLE_OF(struct count_row, 2),
                              .locks = TABLE_OF(struct lock_row, 2),
                              .blocks = TABLE_OF(struct block_row, 1)};
}

static bool add_keys(struct table *to, const struct table *from)
{
    TABLE_EACH (void, row, from)
        if (!table_add(to, row))
            return false;
    return true;
}

static void add_values(struct table *to, const struct table *from)
{
    TABLE_EACH (uint64_t, row, from) {
        uint64_t *sums = table_find(to, row);
        for (uint32_t i = from->key_words; i < from->row_words; i++)
            sums[i] += row[i];
    }
}

static void add_tally(struct tally *sum, const struct tally *tally)
{
    sum->own_ns += tally->own_ns;
    for (int i = 0; i < ASIDE_COUNT; i++)
        weight_add(&sum->aside[i], tally->aside[i]);
    sum->samples += tally->samples;
    sum->system_samples += tally->system_samples;
    sum->lost_samples += tally->lost_samples;
    for (int i = 0; i <= GMON_CLOCK_TIMER; i++)
        sum->user_ns_by_clock[i] += tally->user_ns_by_clock[i];
}

bool record_merge(struct record *pool, const struct record *from)
{
    if (!add_keys(&pool->arcs, &from->arcs) || !add_keys(&pool->samples, &from->samples) ||
        !add_keys(&pool->counts, &from->counts) || !add_keys(&pool->locks, &from->locks) ||
        !add_keys(&pool->blocks, &from->blocks))
        return false;
    if (from->moments.size)
        buffer_append(&pool->moments, from->moments.data, from->moments.size);
    add_values(&pool->counts, &from->counts);
    add_values(&pool->blocks, &from->blocks);
    add_values(&pool->locks, &from->locks);
    add_values(&pool->arcs, &from->arcs);
    add_values(&pool->samples, &from->samples);
    add_tally(&pool->tally, &from->tally);
    pool->thread_count += from->thread_count;
    pool->start_ns = smaller(pool->start_ns, from->start_ns);
    pool->elapsed_ns += from->elapsed_ns;
    pool->cpu_ns += from->cpu_ns;
    pool->queued_ns += from->queued_ns;
    return true;
}

void record_settle(struct record *record)
{
    typedef uint64_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < sizeof record->tally / sizeof(word); i++)
        ((word *)&record->tally)[i] -= ((word *)&record->forgotten)[i];
    record->forgotten = (struct tally){0};
}

enum gmon_clock record_main_clock(const struct record *record)
{
    enum gmon_clock main_clock = record->first_clock;
    for (enum gmon_clock clock = GMON_CLOCK_CYCLES; clock <= GMON_CLOCK_TIMER; clock++)
        if (record->tally.user_ns_by_clock[clock] > record->tally.user_ns_by_clock[main_clock])
            main_clock = clock;
    return main_clock;
}

void record_free(struct record *record)
{
    table_clear(&record->arcs);
    table_clear(&record->samples);
    table_clear(&record->counts);
    table_clear(&record->locks);
    table_clear(&record->blocks);
    buffer_free(&record->moments);
}
