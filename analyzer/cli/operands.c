#include "analyzer/cli/operands.h"
#include "analyzer/grind/file.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <errno.h>
#include <sys/stat.h>

static bool names_a_profile(const char *path)
{
    enum file_kind kind = file_kind_of(path);
    return kind == FILE_PROFILE || kind == FILE_SPECIAL || strcmp(path, "-") == 0 || grind_is_at(path) ||
           (kind != FILE_PROGRAM && starts_with(lbasename(path), "gmon."));
}

static bool is_classic_file(const char *path)
{
    char start[GMON_HPROF_MAGIC_SIZE];
    if (strcmp(path, "-") == 0 || file_kind_of(path) == FILE_SPECIAL || grind_is_at(path))
        return false;
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    return stream && fread(start, sizeof start, 1, stream) == 1 &&
           memcmp(start, GMON_HPROF_MAGIC, sizeof start) != 0;
}

bool operands_read(const char *const *words, size_t count, struct profile_request *request, struct error *err)
{
    static const char *const default_paths[] = {"gmon.out"};
    for (size_t i = 1; i < count; i++) {
        if (file_kind_of(words[i]) != FILE_PROGRAM)
            continue;
        if (file_kind_of(words[0]) == FILE_ABSENT && !names_a_profile(words[0]))
            return error_set(err, "%s: %s", words[0], strerror(ENOENT));
        if (file_kind_of(words[0]) == FILE_PROGRAM)
            return error_usage(err,
                               "%s is a program, not a profile\nName one program, then its profiles: "
                               "hprof PROGRAM gmon.out",
                               words[i]);
        AUTO_FREE char *program = text_shell_word(words[i]);
        AUTO_FREE char *profile = text_shell_word(words[0]);
        return error_usage(err,
                           "the arguments are in the wrong order: the program comes first\nTry: hprof %s %s",
                           program, profile);
    }

    if (count && !names_a_profile(words[0])) {
        request->program = *words++;
        count--;
    }
    request->paths = count ? words : default_paths;
    request->path_count = count ? count : 1;
    if (!request->program && is_classic_file(request->paths[0]) && file_kind_of("a.out") == FILE_PROGRAM)
        request->program = "a.out";
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// Profiles in the BSD formats have no magic number, so the inputs are also known by identity.
bool operands_check_output(const char *path, const char *program, const char *const *profiles, size_t count,
                           struct error *err)
{
    enum file_kind kind = is_same_file(path, program) ? FILE_PROGRAM : file_kind_of(path);
    for (size_t i = 0; i < count; i++)
        if (is_same_file(path, profiles[i]))
            kind = FILE_PROFILE;
    if (kind == FILE_PROGRAM || kind == FILE_PROFILE || kind == FILE_SOURCE)
        return error_usage(err,
                           "%s is a %s, and -o would overwrite it\nGive -o a name for the report, such as "
                           "report.txt.",
                           path, file_kind_name(kind));
    return true;
}
