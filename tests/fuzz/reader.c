// reader.c: the libFuzzer target. Whatever is accepted must keep gmon/file.h's promises and survive encoding.
#include "gmon/encode.h"
#include "gmon/read.h"
#include "gmon/write.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_indices(const struct gmon_process *p)
{
    assert(p->modules && p->nodes && p->ending_node < p->node_count && p->rank >= -1);
    assert(p->command_size == 0 || p->command[p->command_size - 1] == 0);
    for (size_t i = 0; i < p->thread_count; i++)
        assert(p->threads[i].start_routine.module < p->module_count);
    for (const struct gmon_arc *arc = p->arcs; arc && arc < p->arcs + p->arc_count; arc++)
        assert(arc->thread < p->thread_count && arc->site.module < p->module_count &&
               arc->hook.module < p->module_count && arc->function.module < p->module_count);
    for (size_t i = 1; i < p->node_count; i++)
        assert(p->nodes[i].parent < i && p->nodes[i].address.module < p->module_count);
    for (size_t i = 0; i < p->sample_count; i++)
        assert(p->samples[i].thread < p->thread_count && p->samples[i].node < p->node_count);
    for (size_t i = 0; i < p->symbol_count; i++)
        assert(p->symbols[i].start.module < p->module_count);
    for (size_t i = 0; i < p->location_count; i++)
        assert(p->locations[i].address.module < p->module_count);
}

static void check_round_trip(const struct gmon_file *file)
{
    struct buffer first = {0}, second = {0};
    gmon_encode(file, &first);
    struct gmon_file *again = NULL;
    struct error err;
    bool decoded = gmon_decode(first.data, first.size, (struct gmon_target){.pointer_size = 8}, &again, &err);
    assert(decoded && !again->damage && again->process_count == file->process_count);
    gmon_encode(again, &second);
    assert(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    gmon_file_free(again);
    buffer_free(&first);
    buffer_free(&second);
}

// Decodes a copy of the exact size, so that AddressSanitizer sees any read past the end.
static void check(const uint8_t *data, size_t size, struct gmon_target target)
{
    uint8_t *copy = memcpy(malloc(size ? size : 1), data, size);
    struct gmon_file *file = NULL;
    struct error err;
    if (gmon_decode(copy, size, target, &file, &err)) {
        for (size_t i = 0; i < file->process_count; i++)
            check_indices(&file->processes[i]);
        if (file->from_hprof)
            check_round_trip(file);
    } else {
        assert(!file && strncmp(err.text, "offset ", strlen("offset ")) == 0);
    }
    gmon_file_free(file);
    free(copy);
}

// Random changes rarely pass a checksum, so this takes the input as chunks (kind and flag, size, contents)
// and frames them properly. The segment opens with a process that later chunks can add to.
static void check_as_chunks(const uint8_t *data, size_t size)
{
    struct buffer file = {0}, table = {0};
    gmon_put_header(&file, 1);
    size_t begun = gmon_begin_segment(&file, 1);
    if (data[0] & 0x20) {
        gmon_put_table(&table, GMON_CHUNK_PROCESS, 1);
        gmon_put_process(&table, &(struct gmon_process){0});
        gmon_put_chunk(&file, GMON_CHUNK_PROCESS, 0, table.data, table.size);
    }
    for (const uint8_t *end = data + size; end - data >= 2 && data[1] <= end - data - 2; data += 2 + data[1])
        gmon_put_chunk(&file, data[0] & 0x0f, data[0] >> 4 & GMON_CHUNK_DEFLATED, data + 2, data[1]);
    gmon_end_segment(&file, begun);
    check(file.data, file.size, (struct gmon_target){.pointer_size = 8});
    buffer_free(&file);
    buffer_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    unsigned choice = data[size - 1];
    check(data, size,
          (struct gmon_target){.pointer_size = choice & 1 ? 4 : 8,
                               .big_endian = choice & 2,
                               .windows = choice & 4,
                               .layout = choice >> 3 & 3});
    if (data[0] != 'g')
        check_as_chunks(data, size);
    return 0;
}
