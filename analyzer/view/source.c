// The text of the costliest lines.
#include "analyzer/util/text.h"
#include "analyzer/view/draft.h"

#include <ctype.h>
#include <sys/stat.h>

enum { MAX_TEXT = 400 }; // More than a report has room for.

// The next byte, with each kind of line ending that compilers accept turned into '\n'.
static int next_byte(FILE *stream)
{
    int byte = getc_unlocked(stream);
    if (byte != '\r')
        return byte;
    byte = getc_unlocked(stream);
    if (byte != '\n')
        ungetc(byte, stream);
    return '\n';
}

static char *read_line(FILE *stream, uint32_t number)
{
    char mark[3];
    if (fread(mark, 1, sizeof mark, stream) != sizeof mark || memcmp(mark, "\xef\xbb\xbf", sizeof mark) != 0)
        rewind(stream);
    int byte = 0;
    for (uint32_t line = 1; line < number && (byte = next_byte(stream)) != EOF;)
        line += byte == '\n';

    char text[MAX_TEXT + 1];
    size_t length = 0;
    bool after_space = false;
    while (length + 2 <= MAX_TEXT && byte != EOF && (byte = next_byte(stream)) != EOF && byte != '\n') {
        if (!isspace(byte)) {
            if (after_space && length)
                text[length++] = ' ';
            text[length++] = (char)byte;
        }
        after_space = isspace(byte);
    }
    text[length] = '\0';
    return length ? text_printable(text) : NULL;
}

static void read_source(const struct profile_module *module, struct view_line *line)
{
    // After a rebuild the source has most likely changed too. A device or a pipe might never end.
    struct stat source, code;
    if (module->state == PROFILE_MODULE_REBUILT || stat(line->file, &source) != 0 || !S_ISREG(source.st_mode))
        return;
    AUTO_FCLOSE FILE *stream = fopen(line->file, "re");
    if (!stream)
        return;
    line->text = read_line(stream, line->line);
    line->is_stale = line->text && stat(module->path, &code) == 0 && source.st_mtime > code.st_mtime;
}

void view_read_sources(struct view *view)
{
    for (size_t i = 0; i < MIN(view->lines.count, view->options.source_lines); i++) {
        struct view_line *line = &view->lines.items[i];
        read_source(&view->profile->modules.items[view->rows.items[line->row].function->module], line);
    }
}
