#include "trace/figures.h"

#include "core/compiler.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static struct short_text scaled_text(uint64_t nanoseconds, double tenths_below)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    double value = (double)nanoseconds;
    for (; value >= 999.95 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    struct short_text result = {"0"};
    if (nanoseconds)
        snprintf(result.text, sizeof result.text, "%.*f %s", unit != 0 && value < tenths_below,
                 value, units[unit]);
    return result;
}

struct short_text time_text(uint64_t nanoseconds)
{
    return scaled_text(nanoseconds, INFINITY);
}

struct short_text rough_time_text(uint64_t nanoseconds)
{
    uint64_t step = 1;
    while (nanoseconds / step >= 100)
        step *= 10;
    return scaled_text((nanoseconds + step / 2) / step * step, 10);
}

struct short_text count_text(uint64_t count)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, count);
    return result;
}

struct short_text grouped_count_text(uint64_t count)
{
    struct short_text digits = count_text(count), result = {""};
    for (size_t index = 0, length = strlen(digits.text), end = 0; index < length; index++) {
        if (index && (length - index) % 3 == 0)
            result.text[end++] = ',';
        result.text[end++] = digits.text[index];
    }
    return result;
}
