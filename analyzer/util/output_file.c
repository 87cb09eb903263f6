#include "analyzer/util/output_file.h"

#include "analyzer/util/memory.h"
#include "gmon/files.h"

#include <errno.h>

FILE *output_file_open(struct output_file *file)
{
    *file = (struct output_file){0};
    file->stream = open_memstream(&file->bytes, &file->size);
    if (!file->stream)
        xmalloc_failed(BUFSIZ);
    return file->stream;
}

bool output_file_save(struct output_file *file, const char *path, struct error *err)
{
    bool is_whole = fflush(file->stream) == 0 && !ferror(file->stream);
    bool saved = is_whole ? file_replace(path, file->bytes, file->size, err)
                          : error_set(err, "%s: out of memory", path);
    output_file_discard(file);
    return saved;
}

void output_file_discard(struct output_file *file)
{
    fclose(file->stream);
    free(file->bytes);
}

bool output_file_check_profile(const char *path, struct error *err)
{
    enum file_kind kind = file_kind_of(path);
    AUTO_FREE char *folder = xasprintf("%.*s.", (int)(lbasename(path) - path), path);
    if (kind == FILE_PROGRAM || kind == FILE_SOURCE || kind == FILE_FOLDER)
        return error_usage(err, "%s is a %s; choose another file with -o", path, file_kind_name(kind));
    return kind == FILE_SPECIAL || access(folder, W_OK) == 0 ||
           error_set(err, "%s: %s; choose another file with -o", path, strerror(errno));
}
