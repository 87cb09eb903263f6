#include "runtime/unwind/fold.h"

#include <string.h>

void fold_reset(struct fold *fold)
{
    fold->depth = fold->newest_step = 0;
    memset(fold->steps, 0, sizeof fold->steps);
}

static uint16_t *find_step(struct fold *fold, frame_t from, frame_t to)
{
    for (uint64_t at = (from + 3 * to) * UINT64_C(0x9e3779b97f4a7c15) >> 40;; at++) {
        uint16_t *step = &fold->steps[at % (sizeof fold->steps / sizeof *step)];
        if (!*step || (fold->frames[*step] == to && fold->frames[*step - 1] == from))
            return step;
    }
}

static void cut_middle(struct fold *fold)
{
    enum { INNER = FOLD_LIMIT / 2, OUTER = FOLD_LIMIT / 4 };
    fold_reset(fold);
    fold->frames[INNER] = FRAME_GAP;
    memmove(fold->frames + INNER + 1, fold->frames + FOLD_LIMIT - OUTER, OUTER * sizeof(frame_t));
    fold->depth = INNER + 1 + OUTER;
    fold->newest_step = fold->depth - 1;
}

void fold_push(struct fold *fold, frame_t frame)
{
    if (fold->depth == FOLD_LIMIT)
        cut_middle(fold);
    uint16_t *step = fold->depth ? find_step(fold, fold->frames[fold->depth - 1], frame) : NULL;
    if (step && !*step) {
        *step = (uint16_t)fold->depth;
        fold->newest_step = fold->depth;
    } else {
        for (size_t at = fold->depth; at-- > fold->newest_step;)
            if (fold->frames[at] == frame) {
                fold->depth = at;
                break;
            }
    }
    fold->frames[fold->depth++] = frame;
}
