// memory.h: allocation, growing arrays and scope-bound clean-up for the analyzer.
// libiberty's xmalloc, xcalloc, xstrdup and xasprintf end the program when memory runs out.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
// For qsort: negative, zero or positive.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// A zeroed ARRAY is empty; free(array.items) releases it. Pushing may move the items.
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define ARRAY_PUSH(array, ...)                                                                       \
    do {                                                                                             \
        __typeof__(*(array).items) pushed_ = __VA_ARGS__;                                            \
        if ((array).count == (array).capacity) {                                                     \
            (array).capacity = 2 * (array).capacity + 4;                                             \
            (array).items = xrealloc((array).items, (array).capacity * sizeof(__typeof__(pushed_))); \
        }                                                                                            \
        (array).items[(array).count++] = pushed_;                                                    \
    } while (0)
// An empty slice may be NULL, to which C does not even allow adding zero.
#define SLICE_EACH(item, first, count) \
    for (__auto_type item = (first); item && item < (first) + (count); item++)
#define ARRAY_EACH(item, array) SLICE_EACH (item, (array).items, (array).count)
#define ARRAY_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

// `count` indexes, each UINT32_MAX. The caller frees them.
static inline uint32_t *absent_indexes(size_t count)
{
    return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static inline void auto_free(void *pointer)
{
    free(*(void **)pointer);
}

static inline void auto_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static inline void auto_fclose(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}

#define AUTO_FREE __attribute__((cleanup(auto_free)))
#define AUTO_CLOSE __attribute__((cleanup(auto_close)))
#define AUTO_FCLOSE __attribute__((cleanup(auto_fclose)))
