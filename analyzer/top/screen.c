#include "analyzer/top/screen.h"
#include "analyzer/top/pages.h"
#include "analyzer/util/terminal.h"

#include <locale.h>
#include <poll.h>
#include <sys/ioctl.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <wchar.h>

enum { ESCAPE = 27, ESCAPE_DELAY_MS = 50, LINE_LIMIT = 2048 };
enum page_kind { PAGE_FUNCTIONS, PAGE_CALLS, PAGE_SOURCE };

struct position {
    enum page_kind kind;
    uint64_t key;
    size_t cursor, first; // Lines of the page.
    bool has_moved;       // The cursor then stays with its function as the rows move.
};

struct display {
    struct top_source *source;
    struct board *board;
    ARRAY(struct position) trail; // From the list of functions to the page that is shown.
    struct page page;
    bool is_paused, has_ended, quits, has_colour;
};

static const char *keyboard_path(void)
{
    return isatty(STDIN_FILENO) ? NULL : "/dev/tty";
}

bool screen_is_possible(void)
{
    const char *kind = getenv("TERM");
    AUTO_FCLOSE FILE *keyboard = keyboard_path() ? fopen(keyboard_path(), "re") : NULL;
    return isatty(STDOUT_FILENO) && kind && *kind && strcmp(kind, "dumb") != 0 &&
           (keyboard || !keyboard_path());
}

static struct position *here(const struct display *display)
{
    return &display->trail.items[display->trail.count - 1];
}

static uint64_t selected_key(const struct display *display)
{
    size_t cursor = here(display)->cursor;
    return cursor < display->page.lines.count ? display->page.lines.items[cursor].key : 0;
}

static void rebuild(struct display *display, uint64_t followed)
{
    struct position *position = here(display);
    page_free(&display->page);
    display->page = position->kind == PAGE_FUNCTIONS
                        ? page_of_functions(display->board, display->source->subject)
                    : position->kind == PAGE_CALLS ? page_of_calls(display->board, position->key)
                                                   : page_of_source(display->board, position->key);
    if (!position->has_moved)
        position->cursor = display->page.hottest;
    else if (position->kind == PAGE_FUNCTIONS)
        ARRAY_EACH (line, display->page.lines)
            if (followed && line->key == followed)
                position->cursor = (size_t)(line - display->page.lines.items);
}

// Fills the row, and leaves out what does not fit.
static void put_line(int row, const char *text, attr_t attributes)
{
    wchar_t wide[LINE_LIMIT];
    mbstate_t state = {0};
    int count = 0;
    for (int width = 0; width < COLS && count < LINE_LIMIT; count++) {
        size_t size = mbrtowc(&wide[count], *text ? text : " ", MB_CUR_MAX, &state);
        if (size > MB_CUR_MAX || wcwidth(wide[count]) < 0) {
            wide[count] = L'?';
            state = (mbstate_t){0};
            size = size > MB_CUR_MAX ? 1 : size;
        }
        text += *text ? size : 0;
        if ((width += wcwidth(wide[count])) > COLS)
            break;
    }
    attrset(attributes);
    mvaddnwstr(row, 0, wide, count);
}

static attr_t attributes_of(const struct display *display, size_t index)
{
    const struct page_line *line = &display->page.lines.items[index];
    if (line->is_heading)
        return A_BOLD | A_UNDERLINE;
    if (index == 0)
        return A_BOLD;
    if (index == here(display)->cursor)
        return A_REVERSE;
    return display->has_colour ? (attr_t)COLOR_PAIR(terminal_heat(line->percent)) : A_NORMAL;
}

static size_t room_of(const struct page *page)
{
    return (size_t)MAX(LINES - 1 - (int)page->fixed, 1);
}

static void draw(struct display *display)
{
    const struct page *page = &display->page;
    struct position *position = here(display);
    size_t room = room_of(page);
    position->cursor = MAX(MIN(position->cursor, page->lines.count - 1), page->fixed);
    if (!position->has_moved)
        position->first = position->cursor - MIN(position->cursor, room / 2);
    position->first = MAX(MIN(position->first, position->cursor), page->fixed);
    if (position->cursor >= position->first + room)
        position->first = position->cursor - room + 1;

    attrset(A_NORMAL);
    erase();
    for (size_t row = 0; (int)row < LINES - 1; row++) {
        size_t index = row < page->fixed ? row : position->first + row - page->fixed;
        if (index < page->lines.count)
            put_line((int)row, page->lines.items[index].text, attributes_of(display, index));
    }
    AUTO_FREE char *keys = concat(
        display->has_ended   ? "ENDED  "
        : display->is_paused ? "PAUSED  "
                             : "",
        "q quit  p pause  ", position->kind == PAGE_FUNCTIONS ? "s sort  c cumulative  e expand" : "Esc back",
        "  Enter callers  a source", NULL);
    put_line(LINES - 1, keys, A_REVERSE);
    refresh();
}

static void move_cursor(struct display *display, long lines)
{
    struct position *position = here(display);
    position->cursor = (size_t)MAX((long)position->cursor + lines, 0);
    position->has_moved = true;
}

// Enter follows the line under the cursor. The source is that of the page's own function, if it has one.
static void go_into(struct display *display, enum page_kind kind)
{
    const struct position *position = here(display);
    uint64_t key = kind == PAGE_SOURCE ? position->key ?: selected_key(display) : selected_key(display) ?: position->key;
    if (key && (key != position->key || kind != position->kind))
        ARRAY_PUSH(display->trail, (struct position){.kind = kind, .key = key});
}

// Returns whether the page must be built anew.
static bool obey(struct display *display, int key)
{
    struct board *board = display->board;
    long room = (long)room_of(&display->page), all = (long)display->page.lines.count;
    const struct {
        int key, other;
        long lines;
    } moves[] = {{KEY_UP, 'k', -1},      {KEY_DOWN, 'j', 1},    {KEY_PPAGE, 'b', -room},
                 {KEY_NPAGE, 'f', room}, {KEY_HOME, 'g', -all}, {KEY_END, 'G', all}};
    for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
        if (key == moves[i].key || key == moves[i].other)
            move_cursor(display, moves[i].lines);
    switch (key) {
    case 'q':
        display->quits = true;
        return false;
    case 'p':
    case ' ':
        display->is_paused = !display->is_paused;
        return false;
    case '\n':
    case KEY_ENTER:
    case KEY_RIGHT:
    case 'a':
        go_into(display, key == 'a' ? PAGE_SOURCE : PAGE_CALLS);
        return true;
    case ESCAPE:
    case KEY_LEFT:
    case KEY_BACKSPACE:
        display->trail.count -= display->trail.count > 1;
        return true;
    case 's':
    case 'c':
    case 'e':
        board->order = (board->order + (key == 's')) % BOARD_ORDERS;
        board->is_cumulative ^= key == 'c';
        board->expands ^= key == 'e';
        display->trail.items[0].has_moved = false;
        board_arrange(board);
        return true;
    default:
        return false;
    }
}

// SIGWINCH is held for the command, so ncurses does not see it.
static bool follow_size(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && is_term_resized(size.ws_row, size.ws_col) &&
           resizeterm(size.ws_row, size.ws_col) == OK;
}

static void take_news(struct display *display, bool goes_on)
{
    struct profile *profile;
    uint64_t followed = selected_key(display);
    if (!goes_on && !display->has_ended) {
        display->has_ended = true;
        display->quits |= !display->is_paused && display->trail.count == 1;
    } else if (!goes_on || display->is_paused || !top_source_refresh(display->source, &profile)) {
        return;
    } else {
        board_refresh(display->board, profile);
        rebuild(display, followed);
    }
    draw(display);
}

static void converse(struct display *display, int keyboard, size_t refreshes)
{
    ARRAY_PUSH(display->trail, (struct position){.kind = PAGE_FUNCTIONS});
    rebuild(display, 0);
    draw(display);
    while (!display->quits && (!refreshes || display->board->refreshes < refreshes)) {
        take_news(display, top_source_wait(display->source, keyboard));
        if (follow_size())
            draw(display);
        for (int key; !display->quits && (key = getch()) != ERR; draw(display))
            if (obey(display, key))
                rebuild(display, 0);
        struct pollfd line = {.fd = keyboard};
        display->quits |= (display->has_ended && display->source->watch.was_interrupted) ||
                          poll(&line, 1, 0) > 0; // It has hung up.
    }
    page_free(&display->page);
    free(display->trail.items);
}

bool screen_run(struct top_source *source, struct board *board, size_t refreshes, struct error *err)
{
    AUTO_FCLOSE FILE *opened = keyboard_path() ? fopen(keyboard_path(), "re") : NULL;
    FILE *keyboard = opened ?: stdin;
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, keyboard);
    if (!screen)
        return error_set(err, "the terminal type %s is not known here; set TERM=xterm, or use --stdio",
                         getenv("TERM"));
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    struct display display = {source, board, .has_colour = terminal_of(stdout).colour && has_colors()};
    if (display.has_colour && start_color() == OK && use_default_colors() == OK) {
        init_pair(STYLE_RED, COLOR_RED, -1);
        init_pair(STYLE_YELLOW, COLOR_YELLOW, -1);
    }
    converse(&display, fileno(keyboard), refreshes);
    endwin();
    delscreen(screen);
    return true;
}
