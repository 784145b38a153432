#include "bench/support/output/readable.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

#define DASH "\u2013"

struct readable readable(double number)
{
    struct readable result = {DASH};
    const double size = fabs(number);
    if (!isfinite(number))
        return result;
    if (size >= 1e18 || (size < 1e-4 && size > 0))
        snprintf(result.text, sizeof result.text, "%.2e", number);
    else if (size >= 99.95 || number == round(number))
        snprintf(result.text, sizeof result.text, "%.0f", number + 0.0);
    else
        snprintf(result.text, sizeof result.text, "%#.3g", number);
    const size_t sign = number < 0;
    for (size_t at = sign + strspn(result.text + sign, "0123456789"); at > sign + 3;) {
        at -= 3;
        memmove(result.text + at + 1, result.text + at, strlen(result.text + at) + 1);
        result.text[at] = ',';
    }
    return result;
}

struct readable readable_bytes(double bytes)
{
    static const char *const UNITS[] = {" B", " kB", " MB", " GB", " TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < G_N_ELEMENTS(UNITS); unit++)
        bytes /= 1000;
    struct readable result = readable(bytes);
    if (isfinite(bytes))
        g_strlcat(result.text, UNITS[unit], sizeof result.text);
    return result;
}

struct readable readable_count(double count, const char *noun)
{
    struct readable result;
    g_snprintf(result.text, sizeof result.text, "%s %s%s", readable(count).text, noun, count == 1 ? "" : "s");
    return result;
}

double round_step(double least)
{
    const double power = pow(10, floor(log10(least)));
    const double digits = least / power * (1 - 1e-9);
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}
