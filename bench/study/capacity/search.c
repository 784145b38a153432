#include "bench/study/capacity/search.h"

#include <math.h>

enum {
    GUIDED_STEPS = 8, /* if usage has not led to the answer by then, it does not follow the load */
    LONGEST_LEAP = 8,
};

/* The answer lies between the two; each may be NULL. */
struct bracket {
    const struct probe *light, *heavy;
};

static double weight(const struct search *search, const struct probe *probe)
{
    return search->more_is_lighter ? -(double)probe->size : probe->size;
}

/* Of two probes of one size, the later counts. */
static bool stands(const struct search *search, const struct probe *probe)
{
    for (const struct probe *later = probe + 1; later < search->probes + search->count; later++)
        if (later->size == probe->size)
            return false;
    return probe->size <= search->most;
}

/* The probe with the most load below that of `ceiling`, among those that stand no worse than `worst`. */
static const struct probe *heaviest(const struct search *search, enum standing worst,
                                    const struct probe *ceiling)
{
    const struct probe *found = NULL;
    for (const struct probe *probe = search->probes; probe < search->probes + search->count; probe++)
        if (stands(search, probe) && probe->standing <= worst &&
            (!ceiling || weight(search, probe) < weight(search, ceiling)) &&
            (!found || weight(search, probe) > weight(search, found)))
            found = probe;
    return found;
}

/* The probe with the least load above that of `base`, among those that stand no better than `best`. */
static const struct probe *lightest(const struct search *search, enum standing best, const struct probe *base)
{
    const struct probe *found = NULL;
    for (const struct probe *probe = search->probes; probe < search->probes + search->count; probe++)
        if (stands(search, probe) && probe->standing >= best &&
            (!base || weight(search, probe) > weight(search, base)) &&
            (!found || weight(search, probe) < weight(search, found)))
            found = probe;
    return found;
}

static struct bracket load_bracket(const struct search *search)
{
    const struct probe *heavy = lightest(search, STANDING_HEAVY, NULL);
    return (struct bracket){heaviest(search, STANDING_LEAKY, heavy), heavy};
}

const struct probe *search_best(const struct search *search)
{
    return heaviest(search, STANDING_PASSED, NULL);
}

const struct probe *search_limit(const struct search *search)
{
    const struct probe *best = search_best(search);
    const struct bracket load = load_bracket(search);
    return best ? lightest(search, STANDING_LEAKY, best) : load.light ? load.light : load.heavy;
}

/* Where the latest probe's usage would just reach 1, and a little past, so that the next lands on the other
 * side. NAN if usage says nothing, as when something else made the probe fail. */
static double predict(const struct search *search)
{
    const struct probe *last = &search->probes[search->count - 1];
    const bool is_heavy = last->standing == STANDING_HEAVY;
    if (search->count > GUIDED_STEPS || !(last->usage > 0) || is_heavy != (last->usage > 1))
        return NAN;
    const double usage = last->usage * (1 + (is_heavy ? 1 : -1) * search->precision / 3);
    const double leap = fmin(fmax(usage, 1.0 / LONGEST_LEAP), LONGEST_LEAP);
    return search->more_is_lighter ? ceil(last->size * leap) : last->size / leap;
}

static double stride_from(const struct search *search, double size)
{
    const double first = search->probes[0].size;
    return search->first_stride > 1 ? fmin(search->first_stride * fmax(size / first, first / size), 2) : 2;
}

static uint32_t size_within(const struct search *search, struct bracket bracket, double predicted)
{
    const struct probe *smaller = search->more_is_lighter ? bracket.heavy : bracket.light;
    const struct probe *larger = search->more_is_lighter ? bracket.light : bracket.heavy;
    const double below = smaller ? (double)smaller->size : NAN, above = larger ? (double)larger->size : NAN;
    const double low = fmax(below + 1, search->least), high = fmin(above - 1, search->most);
    if (low > high || above <= below * (1 + search->precision))
        return 0;
    double size = !smaller  ? above / stride_from(search, above)
                  : !larger ? below * stride_from(search, below)
                            : sqrt(below * above);
    if (!isnan(predicted) && !(predicted > above) && !(predicted < below))
        size = predicted;
    return (uint32_t)fmin(fmax(round(size), low), high);
}

static bool deserves_second_try(const struct search *search, const struct probe *failure)
{
    size_t tries = 0;
    for (size_t i = 0; i < search->count; i++)
        tries += search->probes[i].size == failure->size;
    return failure->is_noisy && tries == 1;
}

uint32_t search_next(const struct search *search)
{
    if (search->count == SEARCH_STEP_LIMIT)
        return 0;
    const struct probe *best = search_best(search), *limit = search_limit(search);
    uint32_t size = size_within(search, load_bracket(search), predict(search));
    /* The most load that was carried may have been leaky. */
    if (!size && best)
        size = size_within(search, (struct bracket){best, limit}, NAN);
    return !size && limit && deserves_second_try(search, limit) ? limit->size : size;
}
