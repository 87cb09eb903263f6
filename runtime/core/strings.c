// The runtime's private string functions. The build hides them from the program, whose own strlen or memcpy
// must not be called from a signal handler. Signal-safe.
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
int bcmp(const void *left, const void *right, size_t size); // clang calls it for memcmp.
size_t strlen(const char *text);
int strncmp(const char *left, const char *right, size_t size);
int strcmp(const char *left, const char *right);

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

void *memmove(void *to, const void *from, size_t size)
{
    char *target = to;
    const char *source = from;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        while (size--)
            target[size] = source[size];
        return to;
    }
    size_t done = 0;
    for (; size - done >= sizeof(word); done += sizeof(word))
        *(word *)(target + done) = *(const word *)(source + done);
    for (; done < size; done++)
        target[done] = source[done];
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
    char *target = to;
    size_t done = 0;
    for (; size - done >= sizeof(word); done += sizeof(word))
        *(word *)(target + done) = (uint8_t)byte * UINT64_C(0x0101010101010101);
    for (; done < size; done++)
        target[done] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *a = left, *b = right; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const char *left, const char *right, size_t size)
{
    for (; size--; left++, right++)
        if (*left != *right || !*left)
            return (uint8_t)*left - (uint8_t)*right;
    return 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}
