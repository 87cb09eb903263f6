// The tables of processes, threads and ranks.
#include "analyzer/report/sections.h"

#include <inttypes.h>

static void put_times(double cpu_ns, double elapsed_ns, FILE *out)
{
    fprintf(out, " %8s %8s %5s", word_duration(cpu_ns).text, word_duration(elapsed_ns).text,
            elapsed_ns > 0 ? word_percent(100 * cpu_ns / elapsed_ns).text : "");
}

void section_processes(const struct view *view, FILE *out)
{
    enum { USED = 74 };
    words_put_title(out, "Processes (busy: CPU time over elapsed time)");
    fputs("      pid rank      CPU  elapsed  busy threads  ending                    command\n", out);
    ARRAY_EACH (process, view->profile->processes) {
        fprintf(out, "%9" PRIu32 " %4s", process->pid,
                process->rank < 0 ? "" : word_count(process->rank).text);
        put_times(process->cpu_ns, process->elapsed_ns, out);
        fprintf(out, " %7" PRIu64 "  %-24s  ", process->thread_count, word_ending(process).text);
        const char *name = process->command + strcspn(process->command, " ");
        while (name > process->command && name[-1] != '/')
            name--;
        words_put_cut(out, name, words_room(out) - USED);
        fputc('\n', out);
    }
}

void section_threads(const struct view *view, FILE *out)
{
    enum { USED = 64, NAME_WIDTH = 16 };
    words_put_title(out, "Threads (busy: CPU time over elapsed time)");
    fputs("      pid       thread      CPU  elapsed  busy  name            started in\n", out);
    ARRAY_EACH (thread, view->profile->threads) {
        fprintf(out, "%9" PRIu32, view->profile->processes.items[thread->process].pid);
        if (thread->tid)
            fprintf(out, " %12" PRIu32, thread->tid);
        else
            fprintf(out, " %6" PRIu64 " ended", thread->count);
        put_times(thread->cpu_ns, thread->elapsed_ns, out);
        fputs("  ", out);
        int width = words_put_cut(out, thread->name, NAME_WIDTH - 1);
        if (thread->start_routine) {
            fprintf(out, "%*s", NAME_WIDTH - width, "");
            words_put_name(out, thread->start_routine, words_room(out) - USED);
        }
        fputc('\n', out);
    }
}

static void put_spread(const struct profile_spread *spread, size_t ranks, FILE *out)
{
    fprintf(out, "  %7s %7s %7s", word_duration(spread->min_ns).text,
            word_duration(spread->sum_ns / (double)ranks).text, word_duration(spread->max_ns).text);
}

void section_ranks(const struct view *view, size_t limit, bool all, FILE *out)
{
    enum { USED = 60 };
    size_t ranks = view->profile->rank_count, shown = 0;
    fprintf(out,
            "\nTime per rank, over %s ranks\n"
            "  -------- self ---------  -------- total --------  slowest\n"
            "      min    mean     max      min    mean     max    rank  function\n",
            word_count(ranks).text);
    ARRAY_EACH (row, view->rows) {
        if (row->hidden || row->function->rank_total.sum_ns == 0 || shown++ >= limit)
            continue;
        put_spread(&row->function->rank_self, ranks, out);
        put_spread(&row->function->rank_total, ranks, out);
        fprintf(out, " %7" PRId32 "  ", row->function->rank_total.max_rank);
        section_put_function(view, row, USED, all, out);
    }
}
