// Runs a script in Duktape so that every run executes the same instructions. Duktape seeds its hashes and its
// random numbers from its heap's address and the time, so both are fixed here.
#include <duktape.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { ARENA_SIZE = 1 << 28, HEADER = 16 };

static const char script[] =
    "function tree(depth) { return depth ? [tree(depth - 1), tree(depth - 1)] : []; }\n"
    "var words = [];\n"
    "for (var i = 1; i < 300; i++) words.push((i * 16807 % 5003 / 7).toString(36));\n"
    "words.sort(function (a, b) { return a.length - b.length; });\n"
    "try { null.field; } catch (error) { words.push(error.name); }\n"
    "JSON.parse(JSON.stringify([tree(8), words])).join().replace(/[0-9]+/g, '#').length;";

int gettimeofday(struct timeval *time, void *zone)
{
    (void)zone;
    *time = (struct timeval){1, 0};
    return 0;
}

static void *allocate(void *next, duk_size_t size)
{
    char *block = *(char **)next + HEADER;
    *(size_t *)(block - HEADER) = size;
    *(char **)next = block + (size + HEADER - 1) / HEADER * HEADER;
    return block;
}

static void *reallocate(void *next, void *old, duk_size_t size)
{
    size_t old_size = old ? *(size_t *)((char *)old - HEADER) : 0;
    void *block = allocate(next, size);
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

static void release(void *next, void *block)
{
    (void)next;
    (void)block;
}

int main(void)
{
    void *next = mmap((void *)0x200000000000, ARENA_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    duk_context *context = duk_create_heap(allocate, reallocate, release, &next, NULL);
    int failed = duk_peval_string(context, script);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed != 0;
}
