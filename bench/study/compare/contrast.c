#include "bench/study/compare/contrast.h"

#include <glib.h>
#include <math.h>

#define LEAST_LIVE_NOISE 0.01 /* of the figure */
#define PLAIN_DEVIATIONS 10   /* a difference that a few more pairs would confirm */

static const double *row_of(const struct samples *samples, size_t variant)
{
    return &samples->values[variant * samples->repeats];
}

static size_t baseline_of(const struct samples *samples, size_t variant)
{
    return samples->baselines ? samples->baselines[variant] : 0;
}

/* Against one baseline. A metric that is the same in every pair can raise no false alarm. */
static size_t count_tests(const struct samples *samples, size_t baseline)
{
    size_t rivals = 0;
    bool differs = false;
    for (size_t repeat = 0; repeat < samples->repeats && !differs; repeat++) {
        double least = NAN, most = NAN;
        rivals = 0;
        for (size_t variant = baseline; variant < samples->variants; variant++) {
            if (baseline_of(samples, variant) != baseline)
                continue;
            least = fmin(least, row_of(samples, variant)[repeat]);
            most = fmax(most, row_of(samples, variant)[repeat]);
            rivals += variant != baseline;
        }
        differs = least < most;
    }
    return differs ? rivals : 0;
}

double contrast_confidence(const struct samples *metrics, size_t count, double overall)
{
    size_t tests = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t variant = 0; variant < metrics[i].variants; variant++)
            tests += baseline_of(&metrics[i], variant) == variant ? count_tests(&metrics[i], variant) : 0;
    return 1 - (1 - overall) / (double)MAX(tests, 1);
}

/* A few differences of counts, or of histogram buckets, can be equal by luck, and would then claim certainty.
 * So the deviation is taken to be at least one event or bucket or, live, that of counts of chance events. */
static double least_deviation(const struct samples *samples, double one, double other)
{
    const double sum = fabs(one) + fabs(other);
    const double chance = samples->is_live ? fmax(LEAST_LIVE_NOISE * sum / 2, sqrt(samples->step * sum)) : 0;
    return fmax(chance, fmax(samples->step, samples->grain * sum / 2));
}

/* ACKs are lost in bundles, near ones apart from far ones, which shifts a mean over the rest either way. The
 * bundles form on the last of a round trip's four links, so the shift is about a quarter of the loss. */
static double shift_by_loss(const struct samples *samples, size_t variant, size_t other)
{
    if (!samples->answered)
        return 0;
    const double own = estimate_of(&samples->answered[variant * samples->repeats], samples->repeats).mean;
    const double rival = estimate_of(&samples->answered[other * samples->repeats], samples->repeats).mean;
    return fmax(fabs(own - rival) / 4, 0);
}

struct contrast contrast_of(const struct samples *samples, size_t variant, size_t other, double confidence)
{
    g_autofree double *differences = g_new(double, samples->repeats),
                      *references = g_new(double, samples->repeats);
    for (size_t i = 0; i < samples->repeats; i++) {
        differences[i] = row_of(samples, variant)[i] - row_of(samples, other)[i];
        references[i] = isnan(differences[i]) ? NAN : row_of(samples, other)[i];
    }
    struct contrast contrast = {.difference = estimate_of(differences, samples->repeats),
                                .reference = estimate_of(references, samples->repeats).mean};
    struct estimate cautious = contrast.difference;
    if (cautious.mean != 0)
        cautious.deviation = fmax(cautious.deviation, least_deviation(samples, contrast.reference,
                                                                      contrast.reference + cautious.mean));
    cautious.deviation =
        fmax(cautious.deviation, shift_by_loss(samples, variant, other) * contrast.reference);
    contrast.margin = estimate_margin(cautious, confidence);
    /* Such as one more server over capacity, which is too small a count to be proved by few pairs. */
    const bool same_count_each_time =
        samples->step > 0 && contrast.difference.deviation == 0 && cautious.mean != 0;
    const bool pairs_agree =
        same_count_each_time || fabs(cautious.mean) > PLAIN_DEVIATIONS * cautious.deviation;
    if (isnan(contrast.margin))
        contrast.finding = FINDING_UNKNOWN;
    else if (fabs(cautious.mean) <= contrast.margin)
        contrast.finding = pairs_agree ? FINDING_UNPROVEN : FINDING_NONE;
    else
        contrast.finding = cautious.mean < 0 ? FINDING_LOWER : FINDING_HIGHER;
    return contrast;
}

bool contrast_is_lowest(const struct samples *samples, size_t variant, double confidence)
{
    for (size_t other = 0; other < samples->variants; other++)
        if (other != variant && baseline_of(samples, other) == baseline_of(samples, variant) &&
            contrast_of(samples, variant, other, confidence).finding != FINDING_LOWER)
            return false;
    return samples->variants > 1;
}
