#include "analyzer/gprof/map.h"

#define MAKE_MAP "nm -An *.o"

static int compare_functions(const void *left, const void *right)
{
    return strcmp(((const struct gprof_mapping *)left)->function,
                  ((const struct gprof_mapping *)right)->function);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

// By nm's letter before the name, if the line has one.
static bool names_code(const char *colon, const char *name)
{
    return name - colon < 4 || !is_blank(name[-3]) || strchr("TtW", name[-2]);
}

bool gprof_map_read(const char *path, bool strict, struct gprof_map *map, struct error *err)
{
    if (!text_file_read(path, &map->text, err))
        return false;
    const char *previous_file = "";
    for (size_t i = 0; i < map->text.count; i++) {
        char *line = map->text.lines[i] + strspn(map->text.lines[i], " \t"), *end = line + strlen(line);
        while (end > line && is_blank(end[-1]))
            *--end = '\0';
        if (!*line || strstr(line, "No symbols in ") == line)
            continue;
        char *colon = strchr(line, ':'), *function = end;
        while (function > line && !is_blank(function[-1]))
            function--;
        if (!colon || function <= colon)
            return error_set(
                err, "%s:%zu: expected a line like \"main.o:00000000 T main\"; make the map with " MAKE_MAP,
                path, i + 1);
        *colon = '\0';
        // gprof loses a file whose first line is about data or an undefined symbol.
        if (!strict && !names_code(colon, function)) {
            ARRAY_PUSH(map->mappings, (struct gprof_mapping){"", line, false});
            continue;
        }
        ARRAY_PUSH(map->mappings, (struct gprof_mapping){function, line, strcmp(line, previous_file) != 0});
        previous_file = line;
    }
    if (map->mappings.count == 0)
        return error_set(err, "%s: no function is listed; make the map with " MAKE_MAP, path);
    ARRAY_SORT(map->mappings, compare_functions);
    return true;
}

const struct gprof_mapping *gprof_map_find(const struct gprof_map *map, const char *function)
{
    if (map->mappings.count == 0)
        return NULL;
    struct gprof_mapping key = {.function = function};
    return bsearch(&key, map->mappings.items, map->mappings.count, sizeof key, compare_functions);
}

void gprof_map_free(struct gprof_map *map)
{
    free(map->mappings.items);
    text_file_free(&map->text);
}
