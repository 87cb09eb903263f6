// losses.h: the lost time, as the difference between two ledgers. Private to this folder.
#pragma once
#include "analyzer/parallel/ledger.h"
#include "analyzer/parallel/speedup.h"

struct accounted_runs {
    const struct speedup_point *point; // With its elapsed time.
    const struct ledger_entry *ledger;
};

// `work_ratio` says how many times the base's work the other runs were given. The caller frees the items.
loss_list losses_between(struct accounted_runs base, struct accounted_runs other, double work_ratio);
