// queue.h: a thread's samples on their way to the store, so that a signal handler never waits for its lock.
// Signal-safe. The thread itself puts, and whoever holds the store's lock takes.
#pragma once
#include "runtime/store/sample.h"
#include "runtime/unwind/fold.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { QUEUE_WORDS = 2048 };

struct queue {
    atomic_size_t put, taken; // In words, since the start.
    uint64_t words[QUEUE_WORDS];
};

bool queue_put(struct queue *queue, const struct fold *stack, const struct sample *sample);
// `frames` has room for FOLD_LIMIT.
bool queue_take(struct queue *queue, frame_t *frames, size_t *depth, struct sample *sample);
