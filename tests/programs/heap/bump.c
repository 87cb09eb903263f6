// An allocator for one thread that never takes a block back. Its calloc and realloc call its malloc.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char arena[1 << 24];
static size_t used;
static void *(*volatile allocate)(size_t) = malloc;

void *malloc(size_t size)
{
    size_t at = size < sizeof arena ? (used += (size + 31) & -16) : SIZE_MAX;
    return at <= sizeof arena ? arena + sizeof arena - at : NULL;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return allocate(count * size);
}

// It may copy too much, but only from the arena.
void *realloc(void *old, size_t size)
{
    void *block = allocate(size);
    size_t left = old ? (size_t)(arena + sizeof arena - (char *)old) : 0;
    if (block && old)
        memmove(block, old, size < left ? size : left);
    free(old);
    return block;
}
