// The text of source files, and of the costliest lines.
#include "analyzer/view/draft.h"
#include "analyzer/view/listing.h"

#include <errno.h>
#include <sys/stat.h>

bool view_read_source(const struct view *view, const char *path, uint32_t module, struct text_file *text,
                      bool *is_stale, struct error *err)
{
    const char *real_path = profile_real_path(view->profile, path);
    struct stat source, code;
    if (stat(real_path, &source) != 0)
        return error_set(err, "%s: %s", path, strerror(errno));
    if (!S_ISREG(source.st_mode)) // A device or a pipe might never end.
        return error_set(err, "%s: not a regular file", path);
    const struct profile_module *built =
        module == PROFILE_NONE ? NULL : &view->profile->modules.items[module];
    *is_stale = built && (built->state == PROFILE_MODULE_REBUILT ||
                          (stat(profile_real_path(view->profile, built->path), &code) == 0 &&
                           source.st_mtime > code.st_mtime));
    return text_file_read(real_path, text, err);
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
