#include "analyzer/cli/summary.h"
#include "analyzer/report/report.h"

bool summary_print(const char *const *paths, size_t count, FILE *out, struct error *err)
{
    struct profile *profile;
    if (!profile_load(&(struct profile_request){.paths = paths, .path_count = count}, &profile, err))
        return false;
    struct view *view = view_create(profile, report_summary_view());
    report_summary(view, out);
    view_free(view);
    profile_free(profile);
    return true;
}
