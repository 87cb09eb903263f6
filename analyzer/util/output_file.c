#include "analyzer/util/output_file.h"

#include "analyzer/util/memory.h"
#include "gmon/files.h"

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
