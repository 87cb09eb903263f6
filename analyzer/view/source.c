// The text of source files, and of the costliest lines.
#include "analyzer/view/draft.h"
#include "analyzer/view/listing.h"

#include <errno.h>
#include <sys/stat.h>

typedef ARRAY(char *) folder_list;

// A project may have moved, or been built with a prefix map, so ever shorter ends of the path are tried. The
// longest that any folder has wins, which tells net/util.c from disk/util.c.
static char *search_folders(folder_list folders, const char *path)
{
    for (const char *end = path; end; end = strchr(end + 1, '/'))
        ARRAY_EACH (folder, folders) {
            char *candidate = concat(*folder, *end == '/' ? "" : "/", end, NULL);
            struct stat facts;
            if (stat(candidate, &facts) == 0 && S_ISREG(facts.st_mode))
                return candidate;
            free(candidate);
        }
    return NULL;
}

static char *search_given_folders(const struct profile *profile, const char *path)
{
    folder_list folders = {0};
    ARRAY_EACH (folder, profile->source_folders)
        ARRAY_PUSH(folders, (char *)profile_real_path(profile, *folder));
    char *found = search_folders(folders, path);
    free(folders.items);
    return found;
}

// The current folder, the module's, and those above that, as the sources are above build/bin.
static char *search_nearby(const char *module_path, const char *path)
{
    enum { MOST_FOLDERS = 4 };
    folder_list folders = {0};
    ARRAY_PUSH(folders, xstrdup("."));
    AUTO_FREE char *above = xstrdup(module_path ? module_path : "");
    for (char *slash; folders.count < MOST_FOLDERS && (slash = strrchr(above, '/')) && slash > above;) {
        *slash = '\0';
        ARRAY_PUSH(folders, xstrdup(above));
    }
    char *found = search_folders(folders, path);
    ARRAY_EACH (folder, folders)
        free(*folder);
    free(folders.items);
    return found;
}

// A file of the user's that is named like one of a system library is not that file.
static char *find_source(const struct profile *profile, const char *path, const struct profile_module *built)
{
    char *found = search_given_folders(profile, path);
    if (!found && access(path, F_OK) != 0 && !(built && built->is_system))
        found = search_nearby(built && built->found_at ? profile_real_path(profile, built->found_at) : NULL,
                              path);
    return found ? found : xstrdup(path);
}

bool view_read_source(const struct view *view, const char *path, uint32_t module, struct text_file *text,
                      bool *is_stale, struct error *err)
{
    const struct profile *profile = view->profile;
    const struct profile_module *built = module == PROFILE_NONE ? NULL : &profile->modules.items[module];
    AUTO_FREE char *found = find_source(profile, profile_real_path(profile, path), built);
    struct stat source, code;
    if (stat(found, &source) != 0)
        return error_set(err, "%s: %s%s", path, strerror(errno),
                         errno == ENOENT ? "; if it has moved, name its folder with --source-dir" : "");
    if (!S_ISREG(source.st_mode)) // A device or a pipe might never end.
        return error_set(err, "%s: not a regular file", path);
    *is_stale = built && (built->state == PROFILE_MODULE_REBUILT ||
                          (stat(profile_real_path(profile, built->found_at ?: built->path), &code) == 0 &&
                           source.st_mtime > code.st_mtime));
    return text_file_read(found, text, err);
}

static char *squeezed(const char *line)
{
    char *text = text_clean(line);
    char *end = text;
    for (const char *at = text; *at; at++)
        if (*at != ' ' || (end > text && at[1] && at[1] != ' '))
            *end++ = *at;
    *end = '\0';
    return text;
}

void view_read_sources(struct view *view)
{
    for (size_t i = 0; i < MIN(view->lines.count, view->options.source_lines); i++) {
        struct view_line *line = &view->lines.items[i];
        uint32_t module = view->rows.items[line->row].function->module;
        // After a rebuild the source has most likely changed too.
        if (module != PROFILE_NONE && view->profile->modules.items[module].state == PROFILE_MODULE_REBUILT)
            continue;
        struct text_file file = {0};
        struct error ignored;
        bool is_stale;
        if (view_read_source(view, line->file, module, &file, &is_stale, &ignored) && line->line &&
            line->line <= file.count) {
            line->text = squeezed(file.lines[line->line - 1]);
            line->is_stale = is_stale;
        }
        text_file_free(&file);
    }
}
