// observer.h: looks after a run's processes from outside, so that they need no watcher of their own. It saves
// their checkpoints, ends their delays, and answers hprof snapshot for them.
//
// It is a thread, because under Yama only an ancestor may open another process's memory. A process that it
// cannot reach saves its own checkpoints while it computes.
#pragma once

struct observer;

// For the programs that are started from now on.
void observer_announce(void);
// Looks after that child and its descendants, in the run that the environment names. NULL if it cannot.
struct observer *observer_start(int child);
void observer_stop(struct observer *observer); // Accepts NULL.
