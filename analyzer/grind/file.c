// Cachegrind's format is a part of Callgrind's, so one parser reads both.
#include "analyzer/grind/parser.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

bool parser_read_number(struct parser *parser, const char **text, uint64_t *out)
{
    const char *start = *text;
    char *end = (char *)start;
    errno = 0;
    if (isdigit((unsigned char)*start))
        *out = strtoull(start, &end, start[1] == 'x' ? 16 : 10);
    if (*start == '-')
        return error_set(parser->err, "a count is negative, as in the output of cg_diff; give the two "
                                      "original files to hprof diff");
    if (end == start || errno || (*end && !strchr(BLANKS, *end)))
        return error_set(parser->err, "expected a number below 2^64, not \"%.20s\"", start);
    *text = end + strspn(end, BLANKS);
    return true;
}

// "(7) name" gives the name a number, and "(7)" then stands for it. Sets NULL for Valgrind's "???".
static bool read_name(struct parser *parser, enum name_kind kind, const char *text, const char **out)
{
    size_t digits = *text == '(' ? strspn(text + 1, "0123456789") : 0;
    bool is_numbered = digits && text[1 + digits] == ')';
    uint64_t number = is_numbered ? strtoull(text + 1, NULL, 10) : 0;
    if (is_numbered)
        text += digits + 2 + strspn(text + digits + 2, BLANKS);
    uint32_t index = is_numbered ? pair_map_find(&parser->name_by_number, kind, number) : PAIR_MAP_ABSENT;
    bool is_known = index < parser->numbered_names.count;
    if (is_numbered && !*text) {
        if (!is_known)
            return error_set(parser->err, "no earlier line gives a name this number");
        *out = parser->numbered_names.items[index];
        return true;
    }
    if (strlen(text) > GRIND_LIMIT_NAME || parser->numbered_names.count == GRIND_LIMIT_ENTRIES)
        return error_set(parser->err, "more than %d names, or one longer than %d bytes", GRIND_LIMIT_ENTRIES,
                         GRIND_LIMIT_NAME);
    *out = !*text || strcmp(text, "???") == 0 ? NULL : pool_copy(&parser->file->strings, text);
    if (is_known) {
        parser->numbered_names.items[index] = *out;
    } else if (is_numbered) {
        pair_map_intern(&parser->name_by_number, kind, number, parser->numbered_names.count);
        ARRAY_PUSH(parser->numbered_names, *out);
    }
    return true;
}

// Callgrind appends "'2" to a recursive call, and "'caller" for each caller. Within brackets an apostrophe
// is part of the name, as in Rust's "<'a>".
static size_t length_of_function(const char *name)
{
    size_t length = 0;
    for (int depth = 0; name[length]; length++) {
        depth += (name[length] == '<' || name[length] == '(') - (name[length] == '>' || name[length] == ')');
        if (name[length] == '\'' && depth <= 0)
            return length;
    }
    const char *last = strrchr(name, '\''); // The brackets of "operator<" do not pair.
    return last && isdigit((unsigned char)last[1]) ? (size_t)(last - name) : length;
}

static uint32_t number_of_pair(struct grind_file *file, uint64_t a, uint64_t b)
{
    return pair_map_intern(&file->places, a, b, file->places.count);
}

static bool read_context(struct parser *parser, const char *object, const char *source, const char *text,
                         uint32_t *out)
{
    struct grind_file *file = parser->file;
    const char *name = NULL;
    if (!read_name(parser, NAMES_OF_FUNCTIONS, text, &name))
        return false;
    uint32_t home = number_of_pair(file, (uintptr_t)object, (uintptr_t)source), fresh = file->contexts.count;
    if (fresh == GRIND_LIMIT_ENTRIES)
        return error_set(parser->err, "more than %d functions", GRIND_LIMIT_ENTRIES);
    *out = pair_map_intern(&file->context_by_name, home, (uintptr_t)name, fresh);
    if (*out != fresh)
        return true;
    struct grind_context context = {.object = object, .file = source};
    if (name) {
        size_t length = length_of_function(name);
        size_t digits = name[length] ? strspn(name + length + 1, "0123456789") : 0;
        context.is_recursive = digits && (name[length + 1 + digits] == '\'' || !name[length + 1 + digits]);
        context.name = pool_take(&file->strings, xstrndup(name, length));
    }
    context.function = pair_map_intern(&file->function_by_name, home, (uintptr_t)context.name, fresh);
    ARRAY_PUSH(file->contexts, context);
    return true;
}

// Each number may be written as "*", "+N" or "-N", from the one in the last line of costs.
static bool read_position(struct parser *parser, const char **text, uint64_t position[POSITION_KINDS])
{
    for (size_t i = 0; i < parser->position_count; i++) {
        enum position_kind kind = parser->position_kinds[i];
        char sign = **text;
        uint64_t number = 0, last = parser->position[kind];
        *text += sign == '*' || sign == '+' || sign == '-';
        if (sign == '*')
            *text += strspn(*text, BLANKS);
        else if (!parser_read_number(parser, text, &number))
            return false;
        position[kind] = sign == '*' || sign == '+' ? last + number : sign == '-' ? last - number : number;
    }
    return true;
}

static bool read_call(struct parser *parser, const char *text)
{
    uint64_t target[POSITION_KINDS] = {0};
    if (parser->callee == GRIND_NONE)
        return error_set(parser->err, "\"calls=\" comes before any \"cfn=\"");
    if (!parser_read_number(parser, &text, &parser->calls) ||
        (*text && !read_position(parser, &text, target)))
        return false;
    parser->target = target[POSITION_ADDRESS];
    parser->awaits_call = parser->file->has_calls = true;
    parser->callee_object = parser->object;
    parser->callee_source = parser->source;
    return true;
}

// Reads a line "key=value". Jumps are passed over.
static bool read_assignment(struct parser *parser, const char *key, const char *value)
{
    const char *ignored;
    if (strcmp(key, "fn") == 0)
        return read_context(parser, parser->object, parser->source, value, &parser->context);
    if (strcmp(key, "cfn") == 0)
        return read_context(parser, parser->callee_object, parser->callee_source, value, &parser->callee);
    if (strcmp(key, "calls") == 0)
        return read_call(parser, value);
    if (strcmp(key, "cob") == 0)
        return read_name(parser, NAMES_OF_OBJECTS, value, &parser->callee_object);
    if (strcmp(key, "cfi") == 0 || strcmp(key, "cfl") == 0)
        return read_name(parser, NAMES_OF_FILES, value, &parser->callee_source);
    if (strcmp(key, "jfi") == 0)
        return read_name(parser, NAMES_OF_FILES, value, &ignored);
    if (strcmp(key, "jfn") == 0 || strcmp(key, "frfn") == 0)
        return read_name(parser, NAMES_OF_FUNCTIONS, value, &ignored);
    if (strcmp(key, "ob") == 0) {
        if (!read_name(parser, NAMES_OF_OBJECTS, value, &parser->object))
            return false;
        parser->callee_object = parser->object;
    } else if (strcmp(key, "fl") == 0 || strcmp(key, "fi") == 0 || strcmp(key, "fe") == 0) {
        if (!read_name(parser, NAMES_OF_FILES, value, &parser->source))
            return false;
        parser->callee_source = parser->source;
    }
    return true;
}

// GRIND_NONE if there is no room for another.
static uint32_t current_entry(struct parser *parser)
{
    struct grind_file *file = parser->file;
    uint64_t line = parser->position[POSITION_LINE];
    struct grind_entry entry = {.context = parser->context,
                                .callee = parser->awaits_call ? parser->callee : GRIND_NONE,
                                .file = line <= UINT32_MAX ? parser->source : NULL,
                                .line = line <= UINT32_MAX ? (uint32_t)line : 0,
                                .address = parser->position[POSITION_ADDRESS],
                                .target = parser->awaits_call ? parser->target : 0};
    uint64_t place = (uint64_t)number_of_pair(file, (uintptr_t)entry.file, entry.address) << 32 | entry.line;
    uint32_t fresh = file->entries.count;
    uint32_t index =
        pair_map_intern(&file->entry_by_place, (uint64_t)entry.context << 32 | entry.callee, place, fresh);
    if (index != fresh)
        return index;
    if (fresh == GRIND_LIMIT_ENTRIES)
        return GRIND_NONE;
    ARRAY_PUSH(file->entries, entry);
    for (uint32_t column = 0; column < file->column_count; column++)
        ARRAY_PUSH(file->costs[column], 0);
    return index;
}

static bool read_costs(struct parser *parser, const char *text)
{
    struct grind_file *file = parser->file;
    if (!parser->event_count || parser->context == GRIND_NONE)
        return error_set(parser->err, "costs come before any \"%s\"",
                         parser->event_count ? "fn=" : "events:");
    if (!read_position(parser, &text, parser->position))
        return false;
    uint64_t counts[GRIND_LIMIT_EVENTS];
    size_t given = 0;
    for (; *text; given++) {
        if (given == parser->event_count)
            return error_set(parser->err, "there are more counts than the %zu events", given);
        counts[given] = 0;
        if (*text == '.')
            text += 1 + strspn(text + 1, BLANKS);
        else if (!parser_read_number(parser, &text, &counts[given]))
            return false;
    }
    uint32_t entry = current_entry(parser);
    if (entry == GRIND_NONE)
        return error_set(parser->err,
                         "more than %d places have costs; record without --dump-instr or --separate-callers",
                         GRIND_LIMIT_ENTRIES);
    for (size_t i = 0; i < given; i++) {
        uint32_t column = parser->column_of_event[i];
        if (column == GRIND_NONE)
            continue;
        if (counts[i] > INT64_MAX - file->sums[column])
            return error_set(parser->err, "the counts add up to more than 2^63");
        file->sums[column] += counts[i];
        file->costs[column].items[entry] += counts[i];
    }
    uint64_t *calls = &file->entries.items[entry].calls;
    if (parser->awaits_call)
        *calls += MIN(parser->calls, UINT64_MAX - *calls);
    else if (given)
        parser->sum += counts[0];
    parser->awaits_call = false;
    return true;
}

static bool is_cost_line(const char *line)
{
    return isdigit((unsigned char)*line) || *line == '+' || *line == '-' || *line == '*';
}

// The length of the word before "=" or ":", or 0 if the line does not start so.
static size_t key_length(const char *line)
{
    size_t length = 0;
    while (isalpha((unsigned char)line[length]))
        length++;
    return line[length] == '=' || line[length] == ':' ? length : 0;
}

static bool read_line(struct parser *parser, const char *line)
{
    line += strspn(line, BLANKS);
    if (is_cost_line(line))
        return read_costs(parser, line);
    if (!*line || *line == '#')
        return true;
    size_t length = key_length(line);
    if (!length || parser->awaits_call)
        return error_set(parser->err, "expected %s, not \"%.40s\"",
                         parser->awaits_call ? "the costs of a call" : "costs or a name", line);
    const char *start = line + length + 1 + strspn(line + length + 1, BLANKS), *end = strchr(start, 0);
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    AUTO_FREE char *key = xstrndup(line, length);
    AUTO_FREE char *value = xstrndup(start, (size_t)(end - start));
    return line[length] == '=' ? read_assignment(parser, key, value) : parser_read_header(parser, key, value);
}

static struct parser parser_start(struct grind_file *file, struct error *err)
{
    file->header = (struct grind_header){0};
    return (struct parser){file, err, {POSITION_LINE}, 1, .context = GRIND_NONE, .callee = GRIND_NONE};
}

static void parser_free(struct parser *parser)
{
    pair_map_free(&parser->name_by_number);
    free(parser->numbered_names.items);
}

bool grind_add(struct grind_file *file, const struct text_file *text, struct error *err)
{
    __attribute__((cleanup(parser_free))) struct parser parser = parser_start(file, err);
    for (size_t i = 0; i < text->count; i++) {
        if (read_line(&parser, text->lines[i]))
            continue;
        if (i + 1 == text->count && file->entries.count && parser.event_count) {
            file->damage = "its last line is broken";
            return true;
        }
        AUTO_FREE char *place = xasprintf("line %zu", i + 1);
        return error_prefix(err, place);
    }
    parser_end_part(&parser);
    return parser.event_count || error_set(err, "has no line \"events:\"; it may be cut short");
}

bool grind_read_header(struct grind_file *file, const char *path, uint64_t *instructions, struct error *err)
{
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    if (!stream)
        return error_set(err, "%s: %s", path, strerror(errno));
    __attribute__((cleanup(parser_free))) struct parser parser = parser_start(file, err);
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stream) > 0 && line[key_length(line)] != '=';) {
        line[strcspn(line, "\n")] = 0;
        if (!read_line(&parser, line))
            return error_prefix(err, path);
    }
    *instructions = parser.summary;
    return true;
}

// The first line that says anything is one with which these files begin.
bool grind_recognises(const void *data, size_t size)
{
    static const char *const openings[] = {"# callgrind format", "desc:", "cmd:",  "events:",   "version:",
                                           "creator:",           "pid:",  "part:", "positions:"};
    struct text_file text;
    struct error ignored;
    if (!text_file_of(data, MIN(size, GRIND_OPENING_SIZE), &text, &ignored))
        return false;
    bool is_known = false;
    for (size_t i = 0; i < text.count && !is_known; i++) {
        const char *line = text.lines[i] + strspn(text.lines[i], BLANKS);
        for (size_t k = 0; k < ARRAY_SIZE(openings); k++)
            is_known |= starts_with(line, openings[k]);
        if (*line && *line != '#')
            break;
    }
    text_file_free(&text);
    return is_known;
}

bool grind_is_at(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char opening[GRIND_OPENING_SIZE];
    ssize_t size = fd < 0 ? 0 : read(fd, opening, sizeof opening);
    return size > 0 && grind_recognises(opening, (size_t)size);
}

void grind_free(struct grind_file *file)
{
    free(file->contexts.items);
    free(file->entries.items);
    for (uint32_t i = 0; i < file->column_count; i++)
        free(file->costs[i].items);
    pool_free(&file->strings);
    pair_map_free(&file->places);
    pair_map_free(&file->context_by_name);
    pair_map_free(&file->function_by_name);
    pair_map_free(&file->entry_by_place);
    *file = (struct grind_file){0};
}
