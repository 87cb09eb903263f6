// image.h: the executables and libraries of watched processes. Each is mapped into hprof as the loader would
// map it, so that the runtime's way of reading unwind tables works on it.
#pragma once
#include "analyzer/util/memory.h"
#include "analyzer/util/pair_map.h"
#include "base/buffer.h"
#include "runtime/unwind/walker.h"

struct image {
    char *path;
    uint64_t inode;
    uint32_t number; // From 1; its module in a frame.
    bool is_vdso, is_deleted;
    bool was_tried;
    int fd;                // -1 if it could not be opened.
    uintptr_t start, size; // Of hprof's copy.
    struct elf_image elf;  // Of that copy. Without headers if there is none.
    bool is_native;        // Of hprof's own word size, so that it can be unwound.
    struct eh_index index; // Of its unwind tables, if the linker made none.
    struct buffer index_storage;
};

// A part of a process's memory that holds code.
struct mapping {
    uint64_t start, end, offset;
    struct image *image; // NULL for code that has no file.
};

struct images {
    ARRAY(struct image *) all;
    struct pair_map by_identity;
    struct rule_cache *rules;
};

// The kernel has this module number, and no image.
enum { IMAGE_KERNEL = (1 << (FRAME_KIND_SHIFT - FRAME_MODULE_SHIFT)) - 1 };

void images_start(struct images *images);
// `name` is as in /proc/PID/maps. NULL for memory without a file.
struct image *images_find(struct images *images, const char *name, uint64_t inode);
// Opens the mapping's file on first use, through the process if it is gone from its path.
void image_load(const struct mapping *mapping, int pid);
// Describes the mapping that holds `address`, for the walker. Loads the image.
struct walker_code image_code(const struct mapping *mapping, int pid, uint64_t address);
void images_free(struct images *images);
