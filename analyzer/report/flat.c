// The flat profile's table, and the costliest lines.
#include "analyzer/report/sections.h"

#include <limits.h>

void section_put_function(const struct view *view, const struct view_row *row, int column, bool all,
                          FILE *out)
{
    enum { INDENT = 12 }; // Of a name so long that it gets a line to itself.
    enum { LEAST_IN_ROW = 12 };
    const struct profile_function *function = row->function;
    AUTO_FREE char *place = words_row_place(view, row);
    struct terminal terminal = terminal_of(out);
    int whole = words_room(out), room = all ? INT_MAX : whole - column, place_width = 2 + words_width(place);
    // Only its place tells a function from its namesake.
    bool with_place = *place && (row->has_namesake || words_width(function->name) <= room - place_width);
    int width = words_width(function->name) + (with_place ? place_width : 0);
    // On a terminal, a row to a line matters more than the start of a name.
    if (width > room && (!terminal.width || room - (with_place ? place_width : 0) < LEAST_IN_ROW)) {
        room = MIN(width, whole - INDENT);
        fprintf(out, "\n%*s", whole - room, "");
    }
    fputs(terminal_style(terminal, function->is_library ? STYLE_CYAN : STYLE_BOLD), out);
    room -= words_put_name(out, function->name, with_place ? room - place_width : room);
    fputs(terminal_style(terminal, STYLE_PLAIN), out);
    if (with_place) {
        fputs("  ", out);
        words_put_name(out, place, room - 2);
    }
    fputc('\n', out);
}

static void put_hot_share(const struct view *view, const struct profile_cost *cost, bool is_estimate,
                          FILE *out)
{
    struct terminal terminal = terminal_of(out);
    fprintf(out, " %s%s%s", terminal_style(terminal, terminal_heat(view_percent(view, cost->ns))),
            word_share(view, cost, is_estimate).text, terminal_style(terminal, STYLE_PLAIN));
}

struct columns {
    int bar, calls; // Widths; 0 if absent.
    bool has_total_share, has_per_call;
};

static char *heading_of(const struct view *view, struct columns columns)
{
    bool estimated = view->profile->estimated;
    const char *libraries = !view->options.fold ? "" : estimated ? " ~libraries" : "  libraries";
    return xasprintf("%*s share        self%s  %7s %s%*s %s", columns.bar, "", libraries,
                     estimated ? "~total" : "total", columns.has_total_share ? "share     " : "",
                     columns.calls, columns.calls ? "calls" : "", columns.has_per_call ? " per call  " : " ");
}

static bool is_crowded(const struct view *view, struct columns columns, int name_width, FILE *out)
{
    AUTO_FREE char *heading = heading_of(view, columns);
    return terminal_of(out).width && words_width(heading) + name_width > words_room(out);
}

// A narrow terminal loses the columns that follow from the others before it loses the names.
static struct columns choose_columns(const struct view *view, size_t limit, bool all, FILE *out)
{
    enum { BAR = 8, SHORT_BAR = 3, ENOUGH_FOR_NAME = 20 };
    bool has_calls = !view_groups(&view->options.narrowing);
    struct columns columns = {terminal_of(out).width ? BAR : 0, has_calls ? strlen("inlined") : 0, true,
                              has_calls};
    int name_width = 0;
    size_t shown = 0;
    ARRAY_EACH (row, view->rows) {
        if (row->hidden || shown++ >= limit)
            continue;
        name_width = MAX(name_width, words_width(row->function->name));
        if (has_calls)
            columns.calls = MAX(columns.calls, (int)strlen(word_count(row->function->calls).text));
    }
    if (is_crowded(view, columns, MAX(name_width, ENOUGH_FOR_NAME), out))
        columns.bar = SHORT_BAR;
    name_width = MIN(name_width, ENOUGH_FOR_NAME);
    columns.has_total_share = all || !is_crowded(view, columns, name_width, out);
    columns.has_per_call &= all || !is_crowded(view, columns, name_width, out);
    return columns;
}

static void put_calls(const struct view_row *row, struct columns columns, FILE *out)
{
    const struct profile_function *function = row->function;
    if (function->counted)
        fprintf(out, "%*s%c", columns.calls, word_count(function->calls).text,
                function->calls_exact ? ' ' : '+');
    else
        fprintf(out, "%*s ", columns.calls, function->was_inlined ? "inlined" : "");
    // Time per call would be too high where some calls are missing from the count.
    bool has_average = function->calls_exact && row->total.ns > 0;
    if (columns.has_per_call)
        fprintf(out, "%8s ", has_average ? word_duration(row->total.ns / (double)function->calls).text : "");
    fputc(' ', out);
}

static void put_row(const struct view *view, const struct view_row *row, struct columns columns, FILE *out)
{
    bool estimated = view->profile->estimated, has_library = row->own.ns > row->self.ns;
    terminal_put_bar(terminal_of(out), view_percent(view, row->own.ns), columns.bar, out);
    put_hot_share(view, &row->own, estimated && has_library, out);
    fprintf(out, " %7s", word_duration(row->self.ns).text);
    if (view->options.fold)
        fprintf(out, " %10s", has_library ? word_duration(row->own.ns - row->self.ns).text : "");
    fprintf(out, "  %7s ", word_duration(row->total.ns).text);
    if (columns.has_total_share)
        fprintf(out, "%s ", word_share(view, &row->total, estimated).text);
    put_calls(row, columns, out);
}

size_t section_flat_table(const struct view *view, size_t limit, bool all, FILE *out)
{
    struct columns columns = choose_columns(view, limit, all, out);
    AUTO_FREE char *heading = heading_of(view, columns);
    int column = words_width(heading);
    fprintf(out, "%s%s\n", heading, word_unit(view).text);

    size_t shown = 0;
    ARRAY_EACH (row, view->rows) {
        if (row->hidden || shown == limit)
            continue;
        put_row(view, row, columns, out);
        section_put_function(view, row, column, all, out);
        shown++;
    }
    return shown;
}

void section_line(const struct view *view, const struct view_line *line, int place_width, FILE *out)
{
    enum { SHARE_WIDTH = 11, MOST_FOR_LIBRARY = 26 };
    const struct profile_function *function = view->rows.items[line->row].function;
    if (view->profile->ranking)
        fprintf(out, " %4s     ", word_percent(view_share(view, &line->own)).text);
    else
        put_hot_share(view, &line->own, view->profile->estimated && line->library, out);
    fputc(' ', out);
    AUTO_FREE char *place = words_place(view, function, line->file, line->line);
    int width = words_put_name(out, place, place_width);
    fprintf(out, "%*s", MAX(place_width - width, 0) + 2, "");

    const char *library = line->library && line->library_amount >= view_amount(view, &line->own) / 3
                              ? line->library->name
                              : NULL;
    int room = words_room(out) - SHARE_WIDTH - MAX(place_width, width) - 2;
    if (library)
        room -= MIN(words_width(library), MOST_FOR_LIBRARY) + (int)strlen("  in ");
    if (line->text)
        words_put_cut(out, line->text, room);
    else
        words_put_name(out, function->name, room);
    if (library) {
        fputs("  in ", out);
        words_put_name(out, library, MOST_FOR_LIBRARY);
    }
    fputc('\n', out);
}
