// screen.h: the board in a terminal, through ncurses.
#pragma once
#include "analyzer/top/board.h"
#include "analyzer/top/source.h"

// Whether standard output is a terminal that can show it, and there is a keyboard.
bool screen_is_possible(void);
// Until the user quits, `refreshes` (unless 0) have been shown, or the program ends while nothing is being
// looked into. Leaves the terminal as it found it.
MUST_CHECK bool screen_run(struct top_source *source, struct board *board, size_t refreshes,
                           struct error *err);
