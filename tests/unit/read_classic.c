// The layouts that gprof reads, written here byte by byte for every pointer size and byte order.
#include "gmon/read.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const struct gmon_target targets[] = {{.pointer_size = 8},
                                             {.pointer_size = 4},
                                             {.pointer_size = 8, .big_endian = true},
                                             {.pointer_size = 4, .big_endian = true}};

struct image {
    struct gmon_target target;
    uint8_t bytes[512];
    size_t size;
    size_t starts[8], record_count; // Where each record after the header starts.
};

static void put(struct image *image, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        image->bytes[image->size++] = (uint8_t)(value >> 8 * (image->target.big_endian ? size - 1 - i : i));
}

static void put_bytes(struct image *image, const char *bytes, size_t size)
{
    memcpy(image->bytes + image->size, bytes, size);
    image->size += size;
}

static void put_pointers(struct image *image, uint64_t first, uint64_t second)
{
    put(image, first, image->target.pointer_size);
    put(image, second, image->target.pointer_size);
}

static void put_tag(struct image *image, unsigned tag)
{
    image->starts[image->record_count++] = image->size;
    put(image, tag, 1);
}

static void put_histogram(struct image *image, uint64_t low)
{
    put_tag(image, GMON_TAG_HISTOGRAM);
    put_pointers(image, low, low + 8);
    put(image, 2, 4);
    put(image, 1000, 4);
    put_bytes(image, "fifteen letterss", 16);
    put(image, 0x0102, 2);
    put(image, 0xffff, 2);
}

static struct image gnu_image(struct gmon_target target, unsigned version)
{
    struct image image = {.target = target};
    put_bytes(&image, "gmon", 4);
    put(&image, version, 4);
    put_bytes(&image, "never looked", 12);
    put_histogram(&image, 0x1000);
    put_tag(&image, GMON_TAG_ARC);
    put_pointers(&image, 0x1002, 0x80001004);
    put(&image, 0xfffffffe, 4);
    put_tag(&image, GMON_TAG_BLOCKS);
    put(&image, 2, 4);
    put_bytes(&image, "time", version ? 0 : 5);
    for (unsigned i = 0; i < 2; i++) {
        if (version) {
            put_pointers(&image, 0x1000 + i, 7 + i);
            continue;
        }
        put(&image, 7 + i, 8);
        put(&image, 0x1000 + i, 8);
        put_bytes(&image, "a.c\0main\0line", 13);
    }
    put_histogram(&image, 0x2000);
    return image;
}

static struct image bsd_image(struct gmon_target target, bool is_bsd44)
{
    struct image image = {.target = target};
    put_pointers(&image, 0x1000, 0x1008);
    put(&image, image.size + 4 + (is_bsd44 ? 20 : 0) + 4, 4);
    if (is_bsd44) {
        put(&image, 0x00051879, 4);
        put(&image, 250, 4);
        put_bytes(&image, "never looked", 12);
    }
    put(&image, 0x0102, 2);
    put(&image, 3, 2);
    for (unsigned i = 0; i < 2; i++) {
        image.starts[image.record_count++] = image.size;
        put_pointers(&image, 0x1002, 0x1004 + i);
        put(&image, 0x500000009, target.pointer_size);
    }
    return image;
}

static struct gmon_file *accepted(const struct image *image)
{
    struct gmon_file *file = NULL;
    struct error err = {0};
    if (!gmon_decode(image->bytes, image->size, image->target, &file, &err))
        fail_msg("%s", err.text);
    return file;
}

static void assert_refused(const struct image *image, const char *words)
{
    struct gmon_file *file = NULL;
    struct error err = {0};
    assert_false(gmon_decode(image->bytes, image->size, image->target, &file, &err));
    assert_null(file);
    if (!strstr(err.text, words))
        fail_msg("\"%s\" lacks \"%s\"", err.text, words);
}

static void gnu_records_are_read_in_both_versions(void **state)
{
    (void)state;
    for (const struct gmon_target *target = targets; target < targets + 4; target++)
        for (unsigned version = 0; version <= 1; version++) {
            struct image image = gnu_image(*target, version);
            struct gmon_file *file = accepted(&image);
            assert_true(file->layout == GMON_LAYOUT_GNU && file->version == version);
            assert_true(!file->damage && !file->from_hprof);
            assert_int_equal(file->histogram_count, 2);
            const struct gmon_histogram *last = &file->histograms[1];
            assert_true(last->low == 0x2000 && last->high == 0x2008 && last->rate == 1000);
            assert_true(last->bin_count == 2 && last->bins[0] == 0x0102 && last->bins[1] == 0xffff);
            assert_string_equal(last->unit, "fifteen letters");
            assert_int_equal(last->abbreviation, 's');
            assert_int_equal(file->arc_count, 1);
            assert_true(file->arcs->from == 0x1002 && file->arcs->to == 0x80001004 &&
                        file->arcs->count == 0xfffffffe);
            assert_true(file->block_record_count == 1 && file->block_count == 2);
            assert_true(file->blocks[1].address == 0x1001 && file->blocks[1].count == 8);
            gmon_file_free(file);
        }
}

static void both_bsd_layouts_are_told_apart(void **state)
{
    (void)state;
    for (const struct gmon_target *target = targets; target < targets + 4; target++)
        for (int is_bsd44 = 0; is_bsd44 <= 1; is_bsd44++) {
            struct image image = bsd_image(*target, is_bsd44);
            struct gmon_file *file = accepted(&image);
            assert_null(file->damage);
            assert_int_equal(file->layout, is_bsd44 ? GMON_LAYOUT_BSD44 : GMON_LAYOUT_OLD_BSD);
            assert_int_equal(file->histograms->rate, is_bsd44 ? 250 : 100);
            assert_true(file->histograms->bin_count == 2 && file->histograms->bins[0] == 0x0102);
            assert_true(file->arc_count == 2 && file->arcs[1].to == 0x1005);
            assert_int_equal(file->arcs[1].count, target->pointer_size == 8 ? 0x500000009 : 9);
            gmon_file_free(file);
        }
}

static void padding_after_a_windows_count_is_not_part_of_it(void **state)
{
    (void)state;
    struct image image = bsd_image((struct gmon_target){.pointer_size = 8, .windows = true}, true);
    struct gmon_file *file = accepted(&image);
    assert_true(!file->damage && file->arc_count == 2 && file->arcs[1].count == 9);
    gmon_file_free(file);
}

// A classic file has no length, so a cut between two records cannot be seen.
static void check_every_cut(struct image image, size_t header_records)
{
    for (size_t whole_size = image.size, size = 0; size < whole_size; size++) {
        image.size = size;
        size_t started = 0;
        while (started < image.record_count && image.starts[started] <= size)
            started++;
        size_t start = started ? image.starts[started - 1] : 0;
        char offset[32];
        snprintf(offset, sizeof offset, "offset %zu: ", start);
        if (started == 0 || (started + header_records == 1 && size > start)) {
            assert_refused(&image, offset);
            continue;
        }
        struct gmon_file *file = accepted(&image);
        assert_int_equal(file->histogram_count + file->arc_count + file->block_record_count,
                         header_records + started - 1);
        assert_int_equal(file->block_count, 2 * file->block_record_count);
        assert_int_equal(file->damage && strstr(file->damage, offset), size > start);
        gmon_file_free(file);
    }
}

static void a_cut_at_any_byte_gives_the_whole_records_or_its_offset(void **state)
{
    (void)state;
    for (const struct gmon_target *target = targets; target < targets + 4; target++)
        for (unsigned newer = 0; newer <= 1; newer++) {
            check_every_cut(gnu_image(*target, newer), 0);
            check_every_cut(bsd_image(*target, newer), 1);
        }
}

static void another_machines_file_is_named_as_such(void **state)
{
    (void)state;
    for (const struct gmon_target *writer = targets; writer < targets + 4; writer++)
        for (const struct gmon_target *reader = targets; reader < targets + 4; reader++) {
            if (reader == writer)
                continue;
            char words[64];
            snprintf(words, sizeof words, "a %u-bit %s-endian program", 8 * writer->pointer_size,
                     writer->big_endian ? "big" : "little");
            struct image images[] = {gnu_image(*writer, 1), bsd_image(*writer, true)};
            for (size_t i = 0; i < 2; i++) {
                images[i].target = *reader;
                assert_refused(&images[i], words);
            }
        }
}

static void an_unknown_tag_ends_the_reading(void **state)
{
    (void)state;
    struct image image = gnu_image(targets[0], 1);
    image.bytes[image.starts[1]] = 7;
    struct gmon_file *file = accepted(&image);
    assert_string_equal(file->damage, "offset 65: no record has the tag 7");
    assert_true(file->histogram_count == 1 && file->arc_count == 0);
    gmon_file_free(file);
}

static void counts_beyond_the_file_allocate_nothing(void **state)
{
    (void)state;
    struct image image = gnu_image(targets[0], 1);
    memset(image.bytes + image.starts[0] + 17, 0xff, 4);
    assert_refused(&image, "offset 20: histogram is cut short");
    image.size = GMON_HEADER_SIZE;
    put_tag(&image, GMON_TAG_BLOCKS);
    put(&image, UINT32_MAX, 4);
    assert_refused(&image, "offset 20: basic-block record is cut short");
}

static void other_files_are_refused_for_what_they_are(void **state)
{
    (void)state;
    struct image image = {
        .target = targets[0], .bytes = "Flat profile:\n\nEach sample counts as", .size = 36};
    assert_refused(&image, "not a profile");
    assert_refused(&(struct image){.target = targets[0], .size = 100}, "not a profile");
    assert_refused(&(struct image){.target = targets[0], .bytes = "\177ELF\2\1\1", .size = 64},
                   "is a program");
    assert_refused(&(struct image){.target = targets[0]}, "is empty");
    image = gnu_image(targets[0], 2);
    assert_refused(&image, "version 2");
}

static void a_layout_that_is_asked_for_is_insisted_on(void **state)
{
    (void)state;
    struct image image = bsd_image((struct gmon_target){.pointer_size = 8, .layout = GMON_LAYOUT_GNU}, false);
    assert_refused(&image, "GNU layout");
    image.target.layout = GMON_LAYOUT_BSD44;
    assert_refused(&image, "4.4BSD layout");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gnu_records_are_read_in_both_versions),
        cmocka_unit_test(both_bsd_layouts_are_told_apart),
        cmocka_unit_test(padding_after_a_windows_count_is_not_part_of_it),
        cmocka_unit_test(a_cut_at_any_byte_gives_the_whole_records_or_its_offset),
        cmocka_unit_test(another_machines_file_is_named_as_such),
        cmocka_unit_test(an_unknown_tag_ends_the_reading),
        cmocka_unit_test(counts_beyond_the_file_allocate_nothing),
        cmocka_unit_test(other_files_are_refused_for_what_they_are),
        cmocka_unit_test(a_layout_that_is_asked_for_is_insisted_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
