#include "analyzer/instrument/assembler.h"
#include "analyzer/instrument/tool.h"
#include "analyzer/util/text.h"
#include "compiler_rt/block_table.h"
#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>

#define QUOTE(value) #value
#define WITH_VERSION(mode, version) "--hprof=" mode "." QUOTE(version)

enum { INPUT_LIMIT_MIB = 2048 };

struct job {
    word_list command;  // The real assembler and its options, without input and output.
    const char *input;  // NULL for standard input.
    const char *output; // NULL for the assembler's default.
    const char *mode;   // Our option, if it was given.
};

const char *assembler_option(enum instrument_mode mode)
{
    return mode == INSTRUMENT_CALLS ? WITH_VERSION("calls", BLOCK_TABLE_VERSION)
                                    : WITH_VERSION("blocks", BLOCK_TABLE_VERSION);
}

// Both gcc and clang name one input, last.
static struct job read_arguments(char **argv)
{
    struct job job = {0};
    ARRAY_PUSH(job.command, getenv(ASSEMBLER_VARIABLE) ?: "as");
    for (char **word = argv + 1; *word; word++) {
        if (starts_with(*word, "--hprof="))
            job.mode = *word;
        else if (strcmp(*word, "-o") == 0 && word[1])
            job.output = *++word;
        else if (!word[1] && (**word != '-' || !(*word)[1]))
            job.input = strcmp(*word, "-") == 0 ? NULL : *word;
        else
            ARRAY_PUSH(job.command, *word);
    }
    return job;
}

// A file without a name, so that nothing is left behind however the build ends.
static FILE *scratch_file(struct error *err)
{
    AUTO_FREE char *path = make_temp_file(".s");
    FILE *file = fopen(path, "w+");
    if (!file)
        error_set(err, "%s: %s; set TMPDIR to a folder that can be written", path, strerror(errno));
    unlink(path);
    return file;
}

static bool finish_scratch(FILE *file, struct error *err)
{
    if (fflush(file) == 0 && !ferror(file) && lseek(fileno(file), 0, SEEK_SET) == 0)
        return true;
    return error_set(err, "cannot write a temporary file: %s; free some space, or set TMPDIR",
                     strerror(errno));
}

// Returns the object's descriptor, or -1 if the assembler refused the text.
static int assemble_marked(struct job *job, FILE *marked)
{
    AUTO_FREE char *path = make_temp_file(".o");
    ARRAY_PUSH(job->command, "-o");
    ARRAY_PUSH(job->command, path);
    AUTO_FREE char *messages = tool_output(&job->command, fileno(marked));
    job->command.count -= 2;
    int object = messages ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    unlink(path);
    return object;
}

// On failure `why` says what stands in the way.
static bool instrument(struct job *job, const struct source *source, FILE *out, struct error *why)
{
    if (source->obstacle)
        return error_set(why, "%s", source->obstacle);
    AUTO_FCLOSE FILE *marked = scratch_file(why);
    if (!marked)
        return false;
    layout_write_marked(source, marked);
    AUTO_CLOSE int object = finish_scratch(marked, why) ? assemble_marked(job, marked) : -1;
    if (object < 0)
        return error_set(why, "a trial of assembling it failed");
    struct layout layout;
    struct code code = {0};
    bool ok = layout_read(source, object, &layout, why) && code_build(source, &layout, &code, why);
    bool counts_blocks = strcmp(job->mode, assembler_option(INSTRUMENT_BLOCKS)) == 0;
    if (ok)
        rewrite_source(source, &code, counts_blocks ? INSTRUMENT_BLOCKS : INSTRUMENT_CALLS, out);
    code_free(&code);
    layout_free(&layout);
    return ok;
}

// An object for link-time optimisation has no code yet. That comes here when it is linked.
static bool has_instructions(const struct source *source)
{
    ARRAY_EACH (line, source->lines)
        if (line->kind == LINE_INSTRUCTION)
            return true;
    return false;
}

// clang repeats a constant's bytes in comments, zeros too. False if a zero stands anywhere else.
static bool blank_zeros_in_comments(char *text, size_t size)
{
    for (char *zero = text; (zero = memchr(zero, 0, text + size - zero)); *zero = ' ') {
        const char *line = (const char *)memrchr(text, '\n', zero - text) ?: text;
        if (line[strcspn(line, "#\"")] != '#')
            return false;
    }
    return true;
}

// Leaves the text for the real assembler on standard input, unless it is to read the original file.
static bool prepare_input(struct job *job, struct error *err)
{
    AUTO_CLOSE int fd = job->input ? open(job->input, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    struct file_bytes bytes;
    if (fd < 0)
        return true; // The real assembler will say so.
    if (!file_read_all(fd, INPUT_LIMIT_MIB, &bytes, err))
        return error_prefix(err, job->input ?: "standard input");
    AUTO_FREE uint8_t *original = bytes.data;
    AUTO_FREE char *text = xmemdup(original, bytes.size, bytes.size + 1);
    AUTO_FCLOSE FILE *out = scratch_file(err);
    if (!out)
        return false;

    struct source source;
    bool is_text = blank_zeros_in_comments(text, bytes.size);
    source_read(text, &source);
    if (!is_text)
        source.obstacle = "it is not text";
    struct error why;
    bool has_code = has_instructions(&source), changed = has_code && instrument(job, &source, out, &why);
    if (has_code && !changed)
        text_warn("%s is sampled but not counted: %s", source.file_name ?: job->input ?: "standard input", why.text);
    source_free(&source);
    if (!changed && job->input)
        return true;
    if (!changed)
        fwrite(original, 1, bytes.size, out);
    job->input = NULL;
    return finish_scratch(out, err) && dup2(fileno(out), STDIN_FILENO) >= 0;
}

bool assembler_run(char **argv, struct error *err)
{
    struct job job = read_arguments(argv);
    bool is_known = !job.mode || strcmp(job.mode, assembler_option(INSTRUMENT_CALLS)) == 0 ||
                    strcmp(job.mode, assembler_option(INSTRUMENT_BLOCKS)) == 0;
    bool ok = is_known ? !job.mode || prepare_input(&job, err)
                       : error_set(err, "%s comes from another version of hprof; compile everything again",
                                   job.mode);
    if (job.output) {
        ARRAY_PUSH(job.command, "-o");
        ARRAY_PUSH(job.command, job.output);
    }
    if (job.input)
        ARRAY_PUSH(job.command, job.input);
    ok = ok && tool_execute(&job.command, err);
    free(job.command.items);
    return ok;
}
