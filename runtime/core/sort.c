#include "runtime/core/sort.h"

static void sift_down(uint64_t *heap, size_t count, size_t at, uint64_t word)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= word)
            break;
        heap[at] = heap[child];
    }
    heap[at] = word;
}

void sort_words(uint64_t *words, size_t count)
{
    for (size_t at = count / 2; at--;)
        sift_down(words, count, at, words[at]);
    while (count > 1) {
        uint64_t last = words[--count];
        words[count] = words[0];
        sift_down(words, count, 0, last);
    }
}

size_t sort_find(const uint64_t *words, size_t count, uint64_t word)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (words[middle] < word)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
