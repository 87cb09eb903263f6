// Source lines with their times, and as much of their text as a hand-in has room for: the surroundings of the
// costliest lines first, then the rest of small files.
#include "analyzer/report/html/parts.h"
#include "analyzer/report/words.h"
#include "analyzer/view/listing.h"

enum {
    MOST_BYTES = 500 << 10,
    MOST_BYTES_WITH_WHOLE_FILES = 64 << 10,
    LINES_BEFORE = 12,
    LINES_AFTER = 8,
    WIDEST_LINE = 400,
    MOST_CALLS_OF_A_LINE = 4,
};

struct source {
    const char *path;
    char *absence; // Why it has no text.
    struct text_file text;
    bool *is_kept; // By line number; NULL until the text is read.
    bool is_stale;
};

struct sources {
    const struct view *view; // Whose lines are being added.
    bool with_text;
    ARRAY(struct source) files;
    struct pair_map numbers;
    size_t kept_bytes, most_bytes;
};

struct sources *sources_create(bool with_text)
{
    struct sources *sources = xcalloc(1, sizeof *sources);
    sources->with_text = with_text;
    return sources;
}

int64_t sources_number(struct sources *sources, const char *path)
{
    if (!path)
        return -1;
    uint32_t number = pair_map_intern(&sources->numbers, (uintptr_t)path, 0, sources->files.count);
    if (number == sources->files.count)
        ARRAY_PUSH(sources->files, (struct source){.path = path});
    return number;
}

static struct source *source_at(struct sources *sources, const char *path)
{
    int64_t number = sources_number(sources, path);
    return &sources->files.items[number];
}

static void read_once(const struct view *view, struct source *source, uint32_t module)
{
    struct error err;
    if (source->is_kept || source->absence)
        return;
    if (view_read_source(view, source->path, module, &source->text, &source->is_stale, &err))
        source->is_kept = xcalloc(source->text.count + 1, sizeof *source->is_kept);
    else
        source->absence = concat("The source could not be read: ", err.text, NULL);
}

static void keep(struct sources *sources, struct source *source, int64_t first, int64_t last)
{
    for (int64_t line = MAX(first, 1); line <= MIN(last, (int64_t)source->text.count); line++) {
        if (!source->is_kept[line])
            sources->kept_bytes += strnlen(source->text.lines[line - 1], WIDEST_LINE) + 2;
        source->is_kept[line] = true;
    }
}

static void keep_around(struct sources *sources, const struct profile_function *function, const char *path,
                        int64_t line, int64_t lines_before)
{
    if (!path || !line || function->is_library || sources->kept_bytes >= sources->most_bytes)
        return;
    struct source *source = source_at(sources, path);
    read_once(sources->view, source, function->module);
    keep(sources, source, line - lines_before, line + LINES_AFTER);
}

static int by_falling_cost(const void *left, const void *right)
{
    const struct listing_line *a = *(const struct listing_line *const *)left,
                              *b = *(const struct listing_line *const *)right;
    return a->total.amount != b->total.amount ? COMPARE(b->total.amount, a->total.amount) : COMPARE(a, b);
}

static void choose_text(struct sources *sources, const struct view_listing *listing)
{
    const struct view *view = sources->view;
    ARRAY(const struct listing_line *) lines = {0};
    ARRAY_EACH (line, listing->lines)
        if (line->total.amount > 0)
            ARRAY_PUSH(lines, line);
    ARRAY_SORT(lines, by_falling_cost);
    ARRAY_EACH (line, lines) {
        const struct profile_function *function = view->rows.items[(*line)->row].function;
        keep_around(sources, function, function->file, function->line, 2);
        keep_around(sources, function, (*line)->file, (*line)->line, LINES_BEFORE);
    }
    free(lines.items);
    ARRAY_EACH (row, view->rows)
        keep_around(sources, row->function, row->function->file, row->function->line, 2);

    ARRAY_EACH (source, sources->files) {
        size_t count = source->text.count;
        size_t size = count ? source->text.lines[count - 1] - source->text.lines[0] : 0;
        if (sources->kept_bytes + size <= MOST_BYTES_WITH_WHOLE_FILES)
            keep(sources, source, 1, (int64_t)count);
    }
}

static bool has_text(const struct source *source, size_t line)
{
    return source->is_kept && line <= source->text.count && source->is_kept[line];
}

bool sources_show(const struct sources *sources, const char *path, uint32_t line)
{
    uint32_t number = pair_map_find(&sources->numbers, (uintptr_t)path, 0);
    return number != PAIR_MAP_ABSENT && has_text(&sources->files.items[number], line);
}

// Joins the kept lines from *line on, and moves *line past them.
static json *take_excerpt(const struct source *source, size_t *line)
{
    struct output_file buffer;
    FILE *out = output_file_open(&buffer);
    for (size_t first = *line; has_text(source, *line); ++*line) {
        AUTO_FREE char *clean = text_clean_lines(source->text.lines[*line - 1]);
        if (*line > first)
            fputc('\n', out);
        words_put_cut(out, clean, WIDEST_LINE);
    }
    fflush(out);
    json *text = json_text(buffer.bytes);
    output_file_discard(&buffer);
    return text;
}

static void push_file(const struct source *source, bool with_text, json *list)
{
    json *excerpts = json_object_new_object();
    for (size_t line = 1; line <= source->text.count; line++)
        if (has_text(source, line)) {
            page_push(excerpts, "first", json_object_new_uint64(line));
            page_push(excerpts, "text", take_excerpt(source, &line));
        }
    page_push(list, "path", json_text(source->path));
    page_push(list, "absence",
              json_text(with_text ? source->absence : "The source was left out, by --no-source."));
    page_push(list, "stale", json_object_new_boolean(source->is_stale));
    page_push(list, "excerpts", excerpts);
}

static void add_lines(struct sources *sources, struct owners *owners, const struct view_listing *listing,
                      json *data)
{
    json *lines = page_list(data, "lines"), *calls = page_list(data, "lineCalls");
    int64_t count = 0;
    ARRAY_EACH (line, listing->lines) {
        bool is_shown = sources_show(sources, line->file, line->line);
        if (!is_shown && !(line->file && line->line && line->own.amount > 0))
            continue;
        page_push(lines, "file", json_object_new_int64(sources_number(sources, line->file)));
        page_push(lines, "line", json_object_new_int64(line->line));
        page_push(lines, "row", json_object_new_int64(line->row));
        page_push(lines, "own", page_whole(line->own.amount));
        page_push(lines, "total", page_whole(line->total.amount));
        for (uint32_t i = 0; is_shown && i < MIN(line->calls.count, MOST_CALLS_OF_A_LINE); i++) {
            const struct listing_call *call = &listing->calls.items[line->calls.first + i];
            if (call->row == PROFILE_NONE && call->total.amount == 0)
                continue;
            page_push(calls, "line", json_object_new_int64(count));
            page_push(calls, "callee", json_object_new_int64(owners_number(owners, call->callee, call->row)));
            page_push(calls, "calls", json_count_if(call->counted, call->calls));
            page_push(calls, "total", page_whole(call->total.amount));
        }
        count++;
    }
}

void part_lines(struct sources *sources, struct owners *owners, double share, json *data)
{
    struct view_listing listing = view_listing_create(owners->view, LISTING_BY_LINE);
    sources->view = owners->view;
    sources->most_bytes = (size_t)(share * MOST_BYTES);
    if (sources->with_text)
        choose_text(sources, &listing);
    add_lines(sources, owners, &listing, data);
    view_listing_free(&listing);
}

void part_files(struct sources *sources, json *data)
{
    json *files = page_list(data, "files");
    ARRAY_EACH (source, sources->files) {
        push_file(source, sources->with_text, files);
        text_file_free(&source->text);
        free(source->is_kept);
        free(source->absence);
    }
    free(sources->files.items);
    pair_map_free(&sources->numbers);
    free(sources);
}
