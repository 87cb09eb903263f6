#include "analyzer/compare/precision.h"

double precision_of_leaders(const struct view *view)
{
    enum { LEADERS = 5 };
    double widest = view->metric->whole.samples > 0 ? 0 : 100;
    for (size_t i = 0; i < MIN(view->rows.count, LEADERS); i++)
        if (view->rows.items[i].own.samples > 0)
            widest = MAX(widest, noise_margin_of_share(view->metric, &view->rows.items[i].own));
    return widest;
}
