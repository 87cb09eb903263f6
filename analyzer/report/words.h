// words.h: numbers and names as the reports write them.
#pragma once
#include "analyzer/util/terminal.h"
#include "analyzer/view/view.h"

enum { REPORT_WIDTH = 100 };
enum { LABEL_WIDTH = 30 }; // The most that a name takes in diff and scale, unless all is to be shown.

// Short text by value, which lasts to the end of the expression that made it.
struct word {
    char text[64];
};

PRINTF_LIKE(1, 2) struct word word_format(const char *format, ...); // Cut to fit.

struct word word_count(uint64_t count);                    // "240,000"
struct word word_plural(uint64_t count, const char *noun); // "1 thread", "2 processes"
struct word word_duration(double ns);                      // "146 ms"; at most 7 columns up to a day
struct word word_short_duration(double ns);                // Also "0.25 ns"; "" for NAN
struct word word_bytes(double bytes);                      // "16.8 MB"
struct word word_short_count(double amount);               // "240,000", "1.2M"
struct word word_amount(const struct metric *metric, double amount); // "146 ms", "1.2M", "16.8 MB"
struct word word_mean_count(double count);                           // "240,000", "2.5", "3.1e+21"
// A mean or a prediction: also "3.2 hours" or "4e+12 years". `metric` is NULL for calls.
struct word word_mean(const struct metric *metric, double amount);
struct word word_metric(const struct metric *metric);      // "CPU time", "simulated instructions"
struct word word_metric_noun(const struct metric *metric); // The same, but "time" for CPU and wall time.
struct word word_column(const struct metric *metric);      // "CPU time", or an event's name.
struct word word_capitalised(struct word word);
struct word word_unit(const struct view *view); // What a row is: "function", "module", "thread"
struct word word_percent(double percent);       // "52%", "0.3%"
// "52% ±2", in 9 columns. An estimate has no interval.
struct word word_share(const struct view *view, const struct cost *part, bool is_estimate);
// A total, as ">146 ms" if a tail call may have cut it short.
struct word word_total(const struct metric *metric, double amount, bool is_cut_short);
#define CUT_SHORT_LEGEND ">: at least; a tail call may hide the rest (build with -fno-optimize-sibling-calls)"
struct word word_signal(uint32_t number);                       // "SIGTERM"
struct word word_ending(const struct profile_process *process); // "exit 0", "ended by SIGTERM"

// How many columns a line may have: the terminal's, or else REPORT_WIDTH.
int words_room(FILE *out);
// A heading after a blank line; bold on a terminal.
void words_put_title(FILE *out, const char *title);
void words_put_warning(FILE *out, const char *text);
int words_width(const char *text);
// Writes at most `width` columns, with "..." for what was cut from the end. Returns how many it wrote.
int words_put_cut(FILE *out, const char *text, int width);
// The same, but the start is cut, because a qualified name says most at its end.
int words_put_name(FILE *out, const char *name, int width);
// The caller frees these. The first keeps the end of a qualified name, and the start of any other.
char *words_cut_name(const char *name, int width);
char *words_shorten(const char *text, int width, bool keep_end);
// A paragraph after `lead`, broken at spaces, with later lines indented to match.
void words_put_wrapped(FILE *out, const char *lead, const char *text);
// "grid.cc:31", else the name of a library, else "". The caller frees it.
char *words_place(const struct view *view, const struct profile_function *function, const char *file,
                  uint32_t line);
// "stacks with f or g, without h: 42% of the run", or "". The caller frees it.
char *words_selection(const struct view *view);
// The place of a row's function; "" where its name says as much. The caller frees it.
char *words_row_place(const struct view *view, const struct view_row *row);
// The name, with the place in brackets if the row has a namesake. The caller frees it.
char *words_distinct_name(const struct view *view, const struct view_row *row);
// The same for a function of several profiles.
char *words_label(const struct profile_function *function, bool has_namesake);
// The title of a table of functions' own costs per run. The caller frees it.
char *words_per_run_title(const struct metric *metric);
