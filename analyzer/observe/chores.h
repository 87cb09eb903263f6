// chores.h: what is done for a running process from outside. Each is for a process that is about to end, as
// copy.h says.
#pragma once
#include "analyzer/observe/subject.h"

// Saves a checkpoint into `run`'s file, or into that of one of its ranks, and nowhere else: the process may
// have fewer rights than this one.
void chore_save(const struct subject *subject, const struct run_identity *run);
// Carries out the bits of a request of base/snapshot.h, and adds the process's segment to `answer` if they
// ask for it. False if that could not be had; then nothing is reset.
bool chore_serve(const struct subject *subject, unsigned request, struct buffer *answer);
