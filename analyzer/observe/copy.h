// copy.h: copies the store of a running process, which goes on undisturbed and takes no lock for it.
//
// Nothing is freed, so call this only in a process that is about to end. The copy trusts nothing that it
// reads.
#pragma once
#include "analyzer/observe/subject.h"

// The requests that the process has yet to notice are carried out on the copy. NULL if the process is gone,
// or has been moving its counts about for all of `patience_ms`.
struct store *store_copy(const struct subject *subject, unsigned patience_ms);
