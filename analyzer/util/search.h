// search.h: binary search in arrays that are sorted by address.
#pragma once
#include <stddef.h>
#include <stdint.h>

// How many of the sorted items, each of which begins with a uint64_t address, begin at or below `address`.
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t address)
{
    // Written so that the compiler needs no branch, which would go the wrong way every other time.
    size_t low = 0;
    for (; count > 0; count /= 2) {
        size_t middle = low + count / 2;
        low +=
            *(const uint64_t *)((const char *)items + middle * item_size) <= address ? count - count / 2 : 0;
    }
    return low;
}
#define COUNT_UP_TO(array, address) count_up_to((array).items, (array).count, sizeof *(array).items, address)
