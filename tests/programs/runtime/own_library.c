// A student's own versions of library functions, all with hooks. They are not safe to enter twice.
#include "workload.h"

static _Alignas(16) char arena[1 << 22];
static size_t used;
static volatile bool busy;

DISTINCT void *malloc(size_t size)
{
    CHECK(!busy && size < sizeof arena - used - 32);
    busy = true;
    SPIN(100000);
    char *block = arena + used + 16;
    used += (size + 31) & ~(size_t)15;
    ((size_t *)block)[-1] = size;
    busy = false;
    return block;
}

DISTINCT void free(void *block)
{
    CHECK(!busy && (!block || (size_t)((char *)block - arena) < used));
}

DISTINCT void *calloc(size_t count, size_t size)
{
    size_t bytes = count * size;
    char *block = malloc(bytes);
    HIDE(block);
    return block; // The arena is never reused, so it is zero.
}

DISTINCT void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    HIDE(old);
    size_t old_size = old ? ((size_t *)old)[-1] : 0;
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

// An exercise that happens to share a name with zlib's.
DISTINCT int crc32(void)
{
    abort();
}

DISTINCT static void allocate(void)
{
    double start = thread_seconds();
    for (int i = 0; i < 3000; i++) {
        void *block = malloc(10);
        HIDE(block);
        free(block);
    }
    stopwatch_record(__func__, thread_seconds() - start);
}

int main(void)
{
    allocate();
    WORK(100);
    return 0;
}
