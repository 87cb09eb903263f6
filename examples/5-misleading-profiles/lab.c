// A backup tool: indexes file names, then writes an archive block by block, each with a seal.
#include <stdio.h>
#include <time.h>

enum { NAMES = 50000, NAME_SIZE = 8, BLOCKS = 200, BLOCK_SIZE = 2048 };

static unsigned char archive[BLOCKS * BLOCK_SIZE];

static unsigned checksum(const unsigned char *bytes, size_t size)
{
    unsigned sum = 2166136261;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ bytes[i]) * 16777619;
    return sum;
}

static void fill_archive(void)
{
    for (size_t i = 0; i < sizeof archive; i++)
        archive[i] = (unsigned char)(i * i >> 5);
}

static unsigned index_names(void)
{
    unsigned index = 0;
    for (size_t name = 0; name < NAMES; name++)
        index += checksum(archive + name * NAME_SIZE, NAME_SIZE);
    return index;
}

// Stands in for a disk that needs 2 ms to make safe whatever has been written so far.
static void flush(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

// A seal ties a block to its archive. All blocks must be safe on the disk before this returns.
static unsigned write_blocks(void)
{
    unsigned seals = 0;
    for (size_t block = 0; block < BLOCKS; block++) {
        seals += checksum(archive + block * BLOCK_SIZE, BLOCK_SIZE) ^ checksum(archive, sizeof archive);
        flush();
    }
    return seals;
}

int main(void)
{
    fill_archive();
    printf("index %08x\n", index_names());
    printf("seals %08x\n", write_blocks());
    return 0;
}
