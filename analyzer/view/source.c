// The text of the costliest lines.
#include "analyzer/util/text.h"
#include "analyzer/view/draft.h"

#include <sys/stat.h>

static char *text_of_line(const char *path, uint32_t number)
{
    struct text_file file = {0};
    struct error ignored;
    char *text = NULL;
    if (text_file_read(path, &file, &ignored) && number <= file.count)
        text = text_clean(file.lines[number - 1]);
    text_file_free(&file);
    if (!text)
        return NULL;

    char *end = text;
    for (const char *at = text; *at; at++)
        if (*at != ' ' || (end > text && at[1] && at[1] != ' '))
            *end++ = *at;
    *end = '\0';
    return text;
}

static void read_source(const struct profile *profile, const struct profile_module *module,
                        struct view_line *line)
{
    const char *path = profile_real_path(profile, line->file);
    // After a rebuild the source has most likely changed too. A device or a pipe might never end.
    struct stat source, code;
    if (module->state == PROFILE_MODULE_REBUILT || stat(path, &source) != 0 || !S_ISREG(source.st_mode))
        return;
    line->text = text_of_line(path, line->line);
    line->is_stale = line->text && stat(profile_real_path(profile, module->path), &code) == 0 &&
                     source.st_mtime > code.st_mtime;
}

void view_read_sources(struct view *view)
{
    for (size_t i = 0; i < MIN(view->lines.count, view->options.source_lines); i++) {
        struct view_line *line = &view->lines.items[i];
        read_source(view->profile,
                    &view->profile->modules.items[view->rows.items[line->row].function->module], line);
    }
}
