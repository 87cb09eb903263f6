// The page of `hprof scale --threads`. web/speedup/plots.js describes its data.
#include "analyzer/report/speedup.h"
#include "analyzer/report/html/parts.h"

enum { CURVE_STEPS = 40 };

static void add_points(const struct speedup *speedup, json *points)
{
    ARRAY_EACH (point, speedup->points) {
        json *lost = json_object_new_array();
        for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
            json_object_array_add(lost, page_whole(point->lost_by_cause[cause]));
        page_push(points, "threads", json_object_new_int64(point->runs.threads));
        page_push(points, "speedup", page_brief(point->speedup.value));
        page_push(points, "low", page_brief(point->speedup.low));
        page_push(points, "high", page_brief(point->speedup.high));
        page_push(points, "needed",
                  page_whole(point->runs.threads * point->elapsed_ns.value - point->lost_ns));
        page_push(points, "lost", lost);
    }
}

// It reaches as far as the first prediction.
static void add_curve(const struct speedup *speedup, json *curve)
{
    double first = speedup->points.items[0].runs.threads, last = speedup_predicted_threads(speedup, 0);
    for (int step = 0; step <= CURVE_STEPS; step++) {
        double threads = first + (last - first) * step / CURVE_STEPS;
        page_push(curve, "threads", page_brief(threads));
        page_push(curve, "speedup", page_brief(speedup_predict(speedup, threads).value));
    }
}

void html_speedup(const struct speedup *speedup, FILE *out)
{
    const struct speedup_point *last = speedup_last(speedup);
    struct word detail = word_format("on %s", word_plural(last->runs.threads, speedup_unit(speedup)).text);
    json *data = json_object_new_object();
    AUTO_RESULT result = result_of_speedup(speedup, true);
    part_result(&result, data);
    part_about(last->runs.profile, "", data);
    part_fact(data, "figures", "Speed-up",
              "How many times as much work is done in a second as on one thread.",
              word_format("%.2f", last->speedup.value).text, detail.text);
    part_fact(data, "figures", "Efficiency", "The speed-up for each thread.",
              word_percent(100 * last->efficiency.value).text, detail.text);
    part_fact(data, "figures", "Serial fraction",
              "The share of the time that behaves as if it ran on one thread.",
              word_percent(100 * speedup->serial_fraction.value).text,
              speedup_fit_lacked_cpus(speedup) ? "on busy CPUs" : NULL);
    json_add(data, "unit", json_text(speedup_unit(speedup)));
    json_add(data, "law", json_text(speedup->is_weak ? "Gustafson's law" : "Amdahl's law"));
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
        page_push(data, "causes", json_text(loss_cause_title(cause)));
    add_points(speedup, page_list(data, "points"));
    add_curve(speedup, page_list(data, "curve"));
    AUTO_FREE char *title =
        concat(part_program_name(last->runs.profile), ", on more ", speedup_unit(speedup), "s", NULL);
    struct output_file plain;
    report_speedup_text(speedup, false, output_file_open(&plain));
    page_write(&page_assets_speedup, title, data, &plain, out);
}
