#include "analyzer/attach/kernel.h"
#include "gmon/files.h"

#include <fcntl.h>

enum { FILE_LIMIT_MIB = 256, LAST_SIZE = 4096, FIRST_OFFSET = 2 };

// Among aliases the last is used, so those with more underscores come first.
static int by_address(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return COMPARE(strspn(b->name, "_"), strspn(a->name, "_")) ?: COMPARE(a->name, b->name);
}

void kernel_parse(struct kernel *kernel, char *text)
{
    *kernel = (struct kernel){.was_read = true, .text = text};
    for (char *line; (line = strsep(&text, "\n"));) {
        uint64_t address = strtoull(line, &line, 16);
        if (address && strlen(line) > strlen(" T ") && strchr("tTwW", line[1])) {
            line += strlen(" T ");
            ARRAY_PUSH(kernel->symbols, (struct kernel_symbol){address, strsep(&line, "\t")});
        }
    }
    ARRAY_SORT(kernel->symbols, by_address);
}

static void read_symbols(struct kernel *kernel)
{
    AUTO_CLOSE int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    struct file_bytes bytes;
    struct error ignored;
    kernel_parse(kernel,
                 fd >= 0 && file_read_all(fd, FILE_LIMIT_MIB, &bytes, &ignored) ? (char *)bytes.data : NULL);
}

struct kernel_place kernel_find(struct kernel *kernel, frame_t frame)
{
    if (!kernel->was_read)
        read_symbols(kernel);
    const struct kernel_symbol *symbols = kernel->symbols.items;
    uint64_t address = frame_inside(frame) | ~FRAME_ADDRESS_MASK; // The kernel lies at the top.
    size_t count = kernel->symbols.count, low = 0, high = count;
    // Offsets 0 and 1 stand for all that has no name.
    if (!count || address < symbols->address || address >= symbols[count - 1].address + LAST_SIZE)
        return (struct kernel_place){.offset = 1, .name = "[kernel]", .size = FIRST_OFFSET};
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(symbols[middle].address <= address ? &low : &high) = middle;
    }
    uint64_t origin = symbols->address - FIRST_OFFSET;
    return (struct kernel_place){.offset = (frame | ~FRAME_ADDRESS_MASK) - origin,
                                 .name = symbols[low].name,
                                 .start = symbols[low].address - origin,
                                 .size =
                                     high < count ? symbols[high].address - symbols[low].address : LAST_SIZE};
}

void kernel_free(struct kernel *kernel)
{
    free(kernel->text);
    free(kernel->symbols.items);
}
