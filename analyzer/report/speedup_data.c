// `hprof scale --threads` as JSON and as CSV.
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/speedup.h"

static json *list_losses(const struct speedup_point *point)
{
    json *list = json_object_new_array();
    ARRAY_EACH (loss, point->losses) {
        json *object = json_object_new_object();
        json_add(object, "cause", json_text(loss_cause_name(loss->cause)));
        json_add(object, "function", json_text(loss->function));
        json_add(object, "file", json_text(loss->file));
        json_add(object, "line", json_count_if(loss->line, loss->line));
        json_add(object, "seconds", json_real(loss->ns / 1e9));
        json_add(object, "other_places", json_count_if(true, loss->others));
        json_object_array_add(list, object);
    }
    return list;
}

static json *point_object(const struct speedup_point *point)
{
    json *object = json_object_new_object(), *causes = json_object_new_object();
    json_add(object, "threads", json_count_if(true, point->runs.threads));
    json_add(object, "size", json_count_if(point->runs.size > 0, (uint64_t)point->runs.size));
    json_add(object, "runs", json_count_if(true, point->runs.profile->runs.count));
    json_add(object, "elapsed_seconds", json_seconds(point->elapsed_ns.value));
    json_add(object, "speedup", json_real(point->speedup.value));
    json_add(object, "speedup_low", json_real(point->speedup.low));
    json_add(object, "speedup_high", json_real(point->speedup.high));
    json_add(object, "efficiency", json_real(point->efficiency.value));
    json_add(object, "efficiency_low", json_real(point->efficiency.low));
    json_add(object, "efficiency_high", json_real(point->efficiency.high));
    json_add(object, "lost_seconds", json_real(point->lost_ns / 1e9));
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
        json_add(causes, loss_cause_name(cause), json_real(point->lost_by_cause[cause] / 1e9));
    json_add(object, "causes", causes);
    json_add(object, "losses", list_losses(point));
    return object;
}

// One field of every count.
static void put_column(json *counts, const char *key, FILE *out)
{
    json *list = json_object_new_array();
    for (size_t i = 0; i < json_object_array_length(counts); i++)
        json_object_array_add(
            list, json_object_get(json_object_object_get(json_object_array_get_idx(counts, i), key)));
    json_put_field(key, list, out);
}

static json *list_predictions(const struct speedup *speedup)
{
    json *list = json_object_new_array();
    for (int i = 0; speedup_predicted_threads(speedup, i) > 0; i++) {
        double threads = speedup_predicted_threads(speedup, i);
        struct interval gain = speedup_predict(speedup, threads);
        json *object = json_object_new_object();
        json_add(object, "threads", json_amount(threads));
        json_add(object, "speedup", json_real(gain.value));
        json_add(object, "speedup_low", json_real(gain.low));
        json_add(object, "speedup_high", json_real(gain.high));
        json_object_array_add(list, object);
    }
    return list;
}

void report_speedup_json(const struct speedup *speedup, FILE *out)
{
    AUTO_RESULT result = result_of_speedup(speedup, false);
    json *counts = json_object_new_array();
    ARRAY_EACH (point, speedup->points)
        json_object_array_add(counts, point_object(point));
    json_begin(out);
    put_column(counts, "threads", out);
    put_column(counts, "elapsed_seconds", out);
    put_column(counts, "speedup", out);
    put_column(counts, "efficiency", out);
    json_put_field("scaling", json_text(speedup->is_weak ? "weak" : "strong"), out);
    json_put_field("serial_fraction", json_real(speedup->serial_fraction.value), out);
    json_put_field("serial_fraction_low", json_real(speedup->serial_fraction.low), out);
    json_put_field("serial_fraction_high", json_real(speedup->serial_fraction.high), out);
    json_put_field("predictions", list_predictions(speedup), out);
    json_put_field("cpus", speedup->limits.allowed ? json_amount(cpu_limits_usable(speedup->limits)) : NULL,
                   out);
    json_put_field("clock", json_text(profile_clock_name(speedup_last(speedup)->runs.profile)), out);
    json_put_field("warnings", JSON_TEXTS(result.warnings), out);
    json_put_field("advice", JSON_TEXTS(result.advice), out);
    json_put_field("lost_seconds", json_real(speedup_last(speedup)->lost_ns / 1e9), out);
    json_put_field("losses", list_losses(speedup_last(speedup)), out);
    json_put_field("counts", counts, out);
    json_end(out);
}

void report_speedup_csv(const struct speedup *speedup, FILE *out)
{
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "",
                        "threads,size,runs,elapsed_seconds,speedup,speedup_low,speedup_high,efficiency,"
                        "efficiency_low,efficiency_high,lost_seconds");
    for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
        csv_layout_add_keys(&layout, "lost_", "/causes", loss_cause_name(cause));
    csv_put_headings(&layout, out);
    ARRAY_EACH (point, speedup->points)
        csv_put_row(&layout, point_object(point), out);
    csv_layout_free(&layout);
}
