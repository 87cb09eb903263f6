#include "analyzer/report/readings.h"

#include <math.h>

static bool is_count(long double value, enum unit unit)
{
    return unit == UNIT_NUMBER && value >= 0 && value <= UINT64_MAX && value == floorl(value);
}

static double plain(long double value, enum unit unit)
{
    return (double)(unit == UNIT_NS ? value / 1e9L : unit == UNIT_SHARE ? value * 100 : value);
}

struct word word_value(long double value, enum unit unit)
{
    struct word result;
    double number = plain(value, unit);
    if (is_count(value, unit))
        return word_count((uint64_t)value);
    if (unit == UNIT_NS && value >= 0 && value < 1e15L)
        return word_duration((double)value);
    if (isinf(number))
        result = word_format("%sinfinity", number < 0 ? "-" : "");
    else
        result = word_format(fabs(number) >= 999.5 && fabs(number) < 1e15 ? "%.1f%s" : "%.3g%s", number,
                             unit == UNIT_SHARE ? "%"
                             : unit == UNIT_NS  ? " s"
                                                : "");
    return result;
}

json *json_value(long double value, enum unit unit)
{
    return is_count(value, unit) ? json_count_if(true, (uint64_t)value) : json_real(plain(value, unit));
}

json *json_reading(struct reading reading, enum unit unit)
{
    if (isnan(reading.value))
        return NULL;
    json *object = json_object_new_object();
    json_add(object, "value", json_value(reading.value, unit));
    json_add(object, "low", json_value(reading.low, unit));
    json_add(object, "high", json_value(reading.high, unit));
    return object;
}

const char *unit_name(enum unit unit)
{
    static const char *const names[] = {"number", "seconds", "percent"};
    return names[unit];
}

json *json_judgement(const struct judgement *judgement)
{
    const struct expectation *expectation = judgement->expectation;
    json *object = json_object_new_object();
    json_add(object, "expectation", json_text(expectation->text));
    json_add(object, "title", json_text(expectation->title));
    json_add(object, "verdict", json_text(verdict_name(judgement->verdict)));
    json_add(object, "points", json_real(expectation->points));
    json_add(object, "unit", json_text(unit_name(expectation->left.unit)));
    json_add(object, "left", json_reading(judgement->left, expectation->left.unit));
    json_add(object, "right", json_reading(judgement->right, expectation->right.unit));
    json_add(object, "error", json_text(judgement->error));
    return object;
}
