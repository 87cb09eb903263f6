#include "analyzer/report/doctor.h"
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/words.h"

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

static json *finding_object(const struct finding *finding)
{
    json *object = json_object_new_object();
    json_add(object, "topic", json_text(finding->topic));
    json_add(object, "item", json_text(finding->item));
    json_add(object, "level", json_text(levels[finding->level]));
    json_add(object, "text", json_text(finding->text));
    json_add(object, "remedy", json_text(finding->remedy));
    return object;
}

void report_doctor_json(const struct diagnosis *diagnosis, FILE *out)
{
    json *findings = json_object_new_array();
    ARRAY_EACH (finding, diagnosis->findings)
        json_object_array_add(findings, finding_object(finding));
    json_begin(out);
    json_put_field("program", json_text(diagnosis->program), out);
    json_put_field("findings", findings, out);
    json_end(out);
}

void report_doctor_csv(const struct diagnosis *diagnosis, FILE *out)
{
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "", "topic,item,level,text,remedy");
    csv_put_headings(&layout, out);
    ARRAY_EACH (finding, diagnosis->findings)
        csv_put_row(&layout, finding_object(finding), out);
    csv_layout_free(&layout);
}
