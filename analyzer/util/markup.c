#include "analyzer/util/markup.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

void markup_put(FILE *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    AUTO_FREE char *clean = text_clean_lines(text);
    for (const char *at = clean; *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            fputs(entities[found - special], out);
        else
            fputc(*at, out);
    }
}
