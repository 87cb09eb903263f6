#include "analyzer/attach/space.h"
#include "analyzer/util/proc.h"

#include <sys/stat.h>

// The first mapping that ends above the address.
static size_t first_above(const struct space *space, uint64_t address)
{
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
    size_t index = first_above(space, address);
    return index < space->mappings.count && space->mappings.items[index].start <= address
               ? &space->mappings.items[index]
               : NULL;
}

void space_map(struct space *space, struct mapping mapping)
{
    if (!space->mappings.count)
        space->executable = mapping.image;
    size_t first = first_above(space, mapping.start), end = first, count = 0, total = space->mappings.count;
    while (end < total && space->mappings.items[end].start < mapping.end)
        end++;
    struct mapping pieces[3];
    if (first < end && space->mappings.items[first].start < mapping.start) {
        pieces[count] = space->mappings.items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < end && space->mappings.items[end - 1].end > mapping.end) {
        struct mapping rest = space->mappings.items[end - 1];
        pieces[count++] =
            (struct mapping){mapping.end, rest.end, rest.offset + mapping.end - rest.start, rest.image};
    }
    while (space->mappings.count < first + count + total - end)
        ARRAY_PUSH(space->mappings, mapping);
    struct mapping *items = space->mappings.items;
    memmove(items + first + count, items + end, (total - end) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count = first + count + total - end;
}

// "START-END PERMISSIONS OFFSET DEVICE INODE NAME"
static void read_line(struct space *space, struct images *images, char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return;
    mapping.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" r-xp ") || line[3] != 'x')
        return;
    mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
    line = strchr(line + 1, ' ');
    if (!line)
        return;
    uint64_t inode = strtoull(line, &line, 10);
    mapping.image = images_find(images, line + strspn(line, " "), inode);
    space_map(space, mapping);
}

bool space_read(struct space *space, struct images *images)
{
    // A main thread that has ended shows no memory, but the others do.
    id_list tids = proc_threads(space->pid);
    int witness = space->pid;
    for (size_t i = 0; i < tids.count && !space->mappings.count; i++) {
        AUTO_FREE char *text = (char *)proc_read(witness = tids.items[i], "maps").data;
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
            read_line(space, images, line);
    }
    free(tids.items);

    AUTO_FREE char *link = xasprintf("/proc/%d/exe", witness);
    struct stat status;
    bool is_known = stat(link, &status) == 0;
    ARRAY_EACH (mapping, space->mappings)
        if (is_known && mapping->image && mapping->image->inode == status.st_ino)
            space->executable = mapping->image;
    return space->mappings.count;
}

struct space space_copy(const struct space *space, int pid)
{
    struct space copy = {.pid = pid, .executable = space->executable};
    ARRAY_EACH (mapping, space->mappings)
        ARRAY_PUSH(copy.mappings, *mapping);
    return copy;
}
