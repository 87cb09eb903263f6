#include "runtime/store/queue.h"

enum { HEAD_WORDS = 6 };

bool queue_put(struct queue *queue, const struct fold *stack, const struct sample *sample)
{
    size_t at = queue->put;
    if (at - queue->taken + HEAD_WORDS + stack->depth > QUEUE_WORDS)
        return false;
    queue->words[at++ % QUEUE_WORDS] = stack->depth;
    queue->words[at++ % QUEUE_WORDS] = sample->weight.user_ns;
    queue->words[at++ % QUEUE_WORDS] = sample->weight.system_ns;
    queue->words[at++ % QUEUE_WORDS] = sample->time_ns;
    queue->words[at++ % QUEUE_WORDS] = sample->lock_use;
    queue->words[at++ % QUEUE_WORDS] = (uint64_t)sample->source << 32 | (uint32_t)sample->cpu;
    for (size_t i = 0; i < stack->depth; i++)
        queue->words[at++ % QUEUE_WORDS] = stack->frames[i];
    queue->put = at;
    return true;
}

bool queue_take(struct queue *queue, frame_t *frames, size_t *depth, struct sample *sample)
{
    size_t at = queue->taken;
    if (at == queue->put)
        return false;
    *depth = smaller(queue->words[at++ % QUEUE_WORDS], FOLD_LIMIT);
    sample->weight.user_ns = queue->words[at++ % QUEUE_WORDS];
    sample->weight.system_ns = queue->words[at++ % QUEUE_WORDS];
    sample->time_ns = queue->words[at++ % QUEUE_WORDS];
    sample->lock_use = queue->words[at++ % QUEUE_WORDS];
    sample->source = (uint32_t)(queue->words[at % QUEUE_WORDS] >> 32);
    sample->cpu = (int32_t)queue->words[at++ % QUEUE_WORDS];
    for (size_t i = 0; i < *depth; i++)
        frames[i] = queue->words[at++ % QUEUE_WORDS];
    queue->taken = at;
    return true;
}
