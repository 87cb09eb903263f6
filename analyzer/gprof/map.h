// map.h: the table that -R takes, of the object file that holds each function.
#pragma once
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

struct gprof_mapping {
    const char *function, *file;
    bool is_first; // Its symbol stands for the whole file.
};

// A zeroed one is empty.
struct gprof_map {
    ARRAY(struct gprof_mapping) mappings; // By function.
    struct text_file text;
};

MUST_CHECK bool gprof_map_read(const char *path, bool strict, struct gprof_map *map, struct error *err);
const struct gprof_mapping *gprof_map_find(const struct gprof_map *map, const char *function); // Or NULL.
void gprof_map_free(struct gprof_map *map);
