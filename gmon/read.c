#include "gmon/read.h"
#include "gmon/decoder.h"
#include "gmon/files.h"

#include <stdlib.h>
#include <string.h>

// The caller frees the result's file, whatever happened.
static struct decoder decode(const uint8_t *data, size_t size, struct gmon_target target)
{
    struct decoder decoder = {.data = data, .record = data, .target = target};
    struct cursor in = {.at = data, .end = data + size, .big_endian = target.big_endian};
    bool has_magic = memcmp(data, "gmon", size < 4 ? size : 4) == 0;
    decoder.file = decoder_allocate(&decoder, 1, sizeof *decoder.file);
    if (!decoder.file)
        return decoder;
    if (size >= GMON_HPROF_MAGIC_SIZE && memcmp(data, GMON_HPROF_MAGIC, GMON_HPROF_MAGIC_SIZE) == 0)
        decode_hprof(&decoder, &in);
    else if (has_magic && (target.layout == GMON_LAYOUT_AUTO || target.layout == GMON_LAYOUT_GNU))
        decode_gnu(&decoder, &in);
    else if (target.layout == GMON_LAYOUT_GNU)
        decoder_refuse(&decoder, "not a profile in the GNU layout; leave the layout to be detected");
    else
        decode_bsd(&decoder, &in);
    return decoder;
}

static bool is_plausible(const struct gmon_histogram *histogram)
{
    return histogram->rate && histogram->bin_count &&
           histogram->bin_count <= histogram->high - histogram->low;
}

static bool is_sound_for(const uint8_t *data, size_t size, struct gmon_target target)
{
    struct decoder decoder = decode(data, size, target);
    const struct gmon_file *file = decoder.file;
    bool sound = !decoder.refused && !decoder.damaged && file->layout != GMON_LAYOUT_OLD_BSD &&
                 file->histogram_count && is_plausible(file->histograms);
    gmon_file_free(decoder.file);
    return sound;
}

// A classic file that is read with another machine's sizes looks damaged, and its "whole" parts are nonsense.
static void refuse_other_machine(struct decoder *decoder, size_t size)
{
    for (unsigned i = 0; i < 4 && !decoder->file->from_hprof; i++) {
        struct gmon_target other = {
            .pointer_size = i & 1 ? 4 : 8, .big_endian = i & 2, .layout = decoder->target.layout};
        if (is_sound_for(decoder->data, size, other)) {
            decoder->record = decoder->data;
            decoder->refused = false;
            decoder_refuse(
                decoder, "this is the profile of a %u-bit %s-endian program; name the program that wrote it",
                8 * other.pointer_size, other.big_endian ? "big" : "little");
            return;
        }
    }
}

static bool has_whole_parts(const struct gmon_file *file)
{
    return file->from_hprof ? file->process_count
                            : file->histogram_count || file->arc_count || file->block_count;
}

bool gmon_decode(const uint8_t *data, size_t size, struct gmon_target target, struct gmon_file **out,
                 struct error *err)
{
    if (size == 0)
        return error_set(err,
                         "offset 0: the file is empty; check for a full disk, and run the program again");
    struct decoder decoder = decode(data, size, target);
    if (!decoder.file)
        return error_set(err, "out of memory");
    if (decoder.refused || decoder.damaged)
        refuse_other_machine(&decoder, size);
    if (!decoder.refused && decoder.damaged && has_whole_parts(decoder.file))
        decoder.file->damage = strdup(decoder.problem.text);
    if (!decoder.refused && (!decoder.damaged || decoder.file->damage)) {
        *out = decoder.file;
        return true;
    }
    gmon_file_free(decoder.file);
    if (file_kind_of_bytes(data, size) == FILE_PROGRAM)
        return error_set(
            err, "offset 0: this is a program, not a profile; name the program first, then its gmon.out");
    return error_set(err, "%s%s", decoder.problem.text,
                     decoder.refused ? "" : "; copy the file again, or run the program again");
}

bool gmon_load(const char *path, struct gmon_target target, struct gmon_file **out, struct error *err)
{
    struct file_bytes bytes;
    if (!file_load(path, GMON_LIMIT_MIB, &bytes, err))
        return false;
    bool decoded = gmon_decode(bytes.data, bytes.size, target, out, err);
    free(bytes.data);
    return decoded || error_prefix(err, path);
}

void gmon_file_free(struct gmon_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->histogram_count; i++)
        free(file->histograms[i].bins);
    for (size_t i = 0; i < file->process_count; i++)
        gmon_process_free(&file->processes[i]);
    free(file->histograms);
    free(file->arcs);
    free(file->blocks);
    free(file->processes);
    free(file->damage);
    free(file);
}
