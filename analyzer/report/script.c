#include "analyzer/report/script.h"
#include "analyzer/report/words.h"

#include <inttypes.h>
#include <time.h>

static uint64_t start_of(const struct profile *profile)
{
    uint64_t start_ns = UINT64_MAX;
    ARRAY_EACH (process, profile->processes)
        start_ns = MIN(start_ns, process->start_ns);
    return start_ns;
}

static void put_events(const struct profile *profile, FILE *out)
{
    fprintf(out, "# clock : %s, %s samples", profile_clock_name(profile) ?: "none",
            word_count(profile->samples).text);
    if (profile->frequency)
        fprintf(out, ", asked for %" PRIu32 " Hz", profile->frequency);
    fputc('\n', out);
    PROFILE_EACH_EVENT (event, profile)
        fprintf(out, "# event : name = %s, samples = %" PRIu64 ", count = %.0f\n", event->name,
                event->samples, event->whole.amount);
    ARRAY_EACH (refusal, profile->refusals)
        fprintf(out, "# refused : name = %s, reason = %s\n", refusal->name, refusal->reason);
    fprintf(out, "# lost samples : %" PRIu64 "\n# throttles : %" PRIu64 "\n", profile->lost_samples,
            profile->throttles);
}

void script_header(const struct profile *profile, FILE *out)
{
    const struct profile_process *main = &profile->processes.items[profile->main_process];
    time_t start = (time_t)(start_of(profile) / 1000000000);
    struct tm local;
    char date[64] = "";
    if (localtime_r(&start, &local))
        strftime(date, sizeof date, "%a %b %e %H:%M:%S %Y %z", &local);
    fprintf(out, "# ========\n# captured on    : %s\n# hostname : %s\n", date, main->host);
    ARRAY_EACH (note, profile->notes)
        fprintf(out, "# %s : %s\n", note->name, note->text);
    if (profile->processor)
        fprintf(out, "# cpudesc : %s\n", profile->processor);
    fprintf(out, "# cmdline : %s\n", main->command);
    if (profile->program != PROFILE_NONE) {
        const struct profile_module *program = profile_program(profile);
        fprintf(out, "# program : %s\n", program->path);
        if (program->compiler)
            fprintf(out, "# compiler : %s\n", program->compiler);
    }
    put_events(profile, out);
    fprintf(out, "# cpu time : %s\n# elapsed : %s\n# ending : %s\n# ========\n#\n",
            word_duration(profile->cpu_ns).text, word_duration(profile->elapsed_ns).text,
            word_ending(main).text);
}

static void put_address(const struct profile *profile, const struct profile_address *frame, FILE *out)
{
    fprintf(out, "%16" PRIx64 " %s", frame->address, frame->symbol ? frame->symbol : "[unknown]");
    if (frame->symbol && frame->module != PROFILE_NONE)
        fprintf(out, "+0x%" PRIx64, frame->offset);
    fprintf(out, " (%s)\n",
            frame->module == PROFILE_NONE ? "[unknown]" : profile->modules.items[frame->module].path);
}

void script_samples(const struct profile *profile, const struct metric *wanted, bool with_stacks, FILE *out)
{
    uint64_t start_ns = start_of(profile);
    ARRAY_EACH (moment, profile->moments) {
        if (wanted && moment->metric != wanted->index && !(wanted->sum_of & 1U << moment->metric))
            continue;
        uint64_t us = (moment->time_ns - start_ns) / 1000;
        fprintf(out, "%*s %5" PRIu32 " [%03" PRId32 "] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %s: ",
                with_stacks ? 0 : 16, profile->threads.items[moment->thread].name, moment->tid, moment->cpu,
                us / 1000000, us % 1000000, moment->period, moment->event);
        if (!with_stacks) {
            put_address(profile, &profile->addresses.items[moment->address], out);
            continue;
        }
        fputc('\n', out);
        for (uint32_t i = moment->address; i; i = profile->addresses.items[i].parent) {
            fputc('\t', out);
            put_address(profile, &profile->addresses.items[i], out);
        }
        fputc('\n', out);
        if (ferror(out))
            return;
    }
}
