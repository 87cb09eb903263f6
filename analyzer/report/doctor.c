#include "analyzer/report/doctor.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/words.h"
#include "analyzer/util/csv.h"

static const char *const levels[] = {"ok", "note", "problem"};

void report_doctor_text(const struct diagnosis *diagnosis, FILE *out)
{
    const char *topic = "";
    ARRAY_EACH (finding, diagnosis->findings) {
        if (strcmp(topic, finding->topic) != 0 && *topic)
            fprintf(out, "\nThe program %s\n", diagnosis->program);
        else if (!*topic)
            fputs("This machine\n", out);
        topic = finding->topic;
        AUTO_FREE char *lead = xasprintf("  %-8s %-11s ", levels[finding->level], finding->item);
        words_put_wrapped(out, lead, finding->text);
        // A command is not wrapped, so that it can be copied.
        if (finding->remedy)
            fprintf(out, "%*s-> %s\n", (int)strlen(lead), "", finding->remedy);
    }
    if (!diagnosis->program)
        fputs("\nTo see how a program was built: hprof doctor ./prog\n", out);
}

void report_doctor_json(const struct diagnosis *diagnosis, FILE *out)
{
    json *findings = json_object_new_array();
    ARRAY_EACH (finding, diagnosis->findings) {
        json *object = json_object_new_object();
        json_add(object, "topic", json_text(finding->topic));
        json_add(object, "item", json_text(finding->item));
        json_add(object, "level", json_text(levels[finding->level]));
        json_add(object, "text", json_text(finding->text));
        json_add(object, "remedy", json_text(finding->remedy));
        json_object_array_add(findings, object);
    }
    json_begin(out);
    json_put_field("program", json_text(diagnosis->program), out);
    json_put_field("findings", findings, out);
    json_end(out);
}

void report_doctor_csv(const struct diagnosis *diagnosis, FILE *out)
{
    struct csv csv = {.out = out};
    fputs("topic,item,level,text,remedy\n", out);
    ARRAY_EACH (finding, diagnosis->findings) {
        const char *cells[] = {finding->topic, finding->item, levels[finding->level], finding->text,
                               finding->remedy};
        for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
            csv_text(&csv, cells[i]);
        csv_end_row(&csv);
    }
}
