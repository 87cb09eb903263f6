// words.h: numbers and names as the reports write them.
#pragma once
#include "analyzer/view/view.h"

enum { REPORT_WIDTH = 100 };

// Short text by value, which lasts to the end of the expression that made it.
struct word {
    char text[64];
};

struct word word_count(uint64_t count);                    // "240,000"
struct word word_plural(uint64_t count, const char *noun); // "1 thread", "2 processes"
struct word word_duration(double ns);                      // "146 ms"; at most 7 columns up to a day
struct word word_percent(double percent);                  // "52%", "0.3%"
// "52% ±2", in 9 columns. An estimate has no interval.
struct word word_share(const struct view *view, const struct profile_cost *part, bool is_estimate);
struct word word_signal(uint32_t number);                       // "SIGTERM"
struct word word_ending(const struct profile_process *process); // "exit 0", "ended by SIGTERM"
const char *word_clock(const struct profile *profile);

int words_width(const char *text);
// Writes at most `width` columns, with "..." for what was cut from the end. Returns how many it wrote.
int words_put_cut(FILE *out, const char *text, int width);
// The same, but the start is cut, because a qualified name says most at its end.
int words_put_name(FILE *out, const char *name, int width);
// A paragraph after `lead`, broken at spaces, with later lines indented to match.
void words_put_wrapped(FILE *out, const char *lead, const char *text);
// "grid.cc:31", else the name of a library, else "". The caller frees it.
char *words_place(const struct view *view, const struct profile_function *function, const char *file,
                  uint32_t line);
