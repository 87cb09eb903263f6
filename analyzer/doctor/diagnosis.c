#include "analyzer/doctor/doctor.h"
#include "analyzer/util/text.h"

#include <stdarg.h>

void diagnosis_add(struct diagnosis *diagnosis, const char *item, enum finding_level level,
                   const char *remedy, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_FREE char *text = xvasprintf(format, values);
    va_end(values);
    ARRAY_PUSH(diagnosis->findings, (struct finding){diagnosis->topic, item, level, text_clean(text),
                                                     remedy ? text_clean(remedy) : NULL});
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    ARRAY_EACH (finding, diagnosis->findings) {
        free(finding->text);
        free(finding->remedy);
    }
    free(diagnosis->findings.items);
    free(diagnosis->program);
}
