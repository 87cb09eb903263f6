// ledger.h: what p CPUs did during a run. Each moment of each CPU is either work, or idle for a cause and
// because of some code; so the accounts add up to p times the elapsed time. Private to this folder.
#pragma once
#include "analyzer/parallel/cause.h"
#include "analyzer/profile/profile.h"

// The accounts are the causes, and then these.
enum { LEDGER_COMPUTING = LOSS_CAUSES, LEDGER_INPUT_OUTPUT, LEDGER_ACCOUNTS };

struct ledger_entry {
    double ns[LEDGER_ACCOUNTS]; // Means over the runs.
};

// An entry for each node; that of the root has the time for which no code is known. The profile was loaded
// with its timeline. The caller frees the result.
struct ledger_entry *ledger_create(const struct profile *profile, unsigned threads);
