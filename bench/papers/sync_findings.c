/* The paper's claims, each with the test that decides whether it reproduces. They read only the summary. */
#include "bench/papers/sync_live.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"

enum verdict {
    NO,
    YES,
    UNTESTED,
    INCONCLUSIVE,
};

static enum verdict t1_is_exact(const json_t *table, GString *measured)
{
    size_t cells = 0, exact = 0;
    for_each_item (row, field_at(table, "rows")) {
        if (!field_is(row, "sync", "t1"))
            continue;
        cells++;
        exact += field_number(row, "updates.mean") == field_number(row, "published") &&
                 !(field_number(row, "updates.deviation") > 0);
    }
    g_string_printf(measured, "%zu of %zu cells are exact under every seed", exact, cells);
    return exact == cells ? YES : NO;
}

static enum verdict t2_matches(const json_t *table, GString *measured)
{
    size_t cells = 0, near = 0;
    double farthest = 0;
    for_each_item (row, field_at(table, "rows")) {
        if (!field_is(row, "sync", "t2"))
            continue;
        const double off_by = fabs(field_number(row, "off_by"));
        cells++;
        near += off_by <= (field_is(row, "distribution", "clustered") ? 0.15 : 0.10);
        farthest = fmax(farthest, off_by);
    }
    g_string_printf(measured,
                    "%zu of %zu cells are within 10%% (clustered: 15%%); the farthest is off by %.1f%%", near,
                    cells, 100 * farthest);
    return near == cells ? YES : NO;
}

/* t2's mean updates for a distribution at the size of `like`; NAN if that was left out. */
static double t2_updates(const json_t *table, const json_t *like, const char *distribution)
{
    for_each_item (row, field_at(table, "rows"))
        if (field_is(row, "sync", "t2") && field_is(row, "distribution", distribution) &&
            json_equal(field_at(row, "avatars"), field_at(like, "avatars")) &&
            json_equal(field_at(row, "servers"), field_at(like, "servers")))
            return field_number(row, "updates.mean");
    return NAN;
}

static enum verdict t2_saves_updates(const json_t *table, GString *measured)
{
    double least = INFINITY, most = 0;
    for_each_item (row, field_at(table, "rows")) {
        if (!field_is(row, "sync", "t1"))
            continue;
        const double share =
            t2_updates(table, row, field_string(row, "distribution", "")) / field_number(row, "updates.mean");
        least = fmin(least, share);
        most = fmax(most, share);
    }
    g_string_printf(measured, "from %.2f to %.2f of t1's", least, most);
    return most < 1 ? YES : NO;
}

static enum verdict skewed_saves_most(const json_t *table, GString *measured)
{
    size_t sizes = 0, ordered = 0;
    for_each_item (row, field_at(table, "rows")) {
        const double skewed = t2_updates(table, row, "skewed"),
                     clustered = t2_updates(table, row, "clustered");
        if (!field_is(row, "sync", "t2") || !field_is(row, "distribution", "uniform") || isnan(skewed))
            continue;
        sizes++;
        ordered += skewed < clustered && clustered < field_number(row, "updates.mean");
    }
    if (sizes)
        g_string_printf(measured, "skewed < clustered < uniform at %zu of %zu sizes", ordered, sizes);
    return !sizes ? UNTESTED : ordered == sizes ? YES : NO;
}

static enum verdict deviations_are_small(const json_t *table, GString *measured)
{
    double largest = NAN;
    for_each_item (row, field_at(table, "rows"))
        if (field_is(row, "sync", "t2"))
            largest =
                fmax(largest, field_number(row, "updates.deviation") / field_number(row, "updates.mean"));
    if (isnan(largest))
        return UNTESTED;
    g_string_printf(measured, "the largest is %.1f%%", 100 * largest);
    return largest <= 0.2 ? YES : NO;
}

static enum verdict t2_saves_traffic(const json_t *table, GString *measured)
{
    const json_t *t2 = json_array_get(field_at(table, "totals"), T2);
    const double records = field_number(t2, "records_over_t1"), bytes = field_number(t2, "bytes_over_t1");
    g_string_printf(
        measured,
        "with its requests, t2 sends %.2f of t1's records and %.2f of its bytes; to reproduce: both under 1",
        records, bytes);
    return records < 1 && bytes < 1 ? YES : NO;
}

static enum verdict nobody_is_missed(const json_t *table, GString *measured)
{
    const json_t *totals = field_at(table, "totals");
    g_string_printf(measured, "of %s deliveries due",
                    readable(field_number(json_array_get(totals, T1), "expected")).text);
    for_each_item (total, totals)
        g_string_append_printf(measured, ", %s missed %.0f", field_string(total, "sync", ""),
                               field_number(total, "missed"));
    const double missed = field_number(json_array_get(totals, T1), "missed") +
                          field_number(json_array_get(totals, T2), "missed");
    return missed == 0 ? YES : NO;
}

static const json_t *find(const json_t *list, const char *load, const char *key, const char *text)
{
    for_each_item (item, list)
        if (field_is(item, "load", load) && field_is(item, key, text))
            return item;
    return NULL;
}

/* The published ratios to t1 run from `least` to `most`. */
static enum verdict t2_lowers(const json_t *live, const char *load, const char *what, double least,
                              double most, GString *measured)
{
    const json_t *effect = field_at(find(field_at(live, "effects"), load, "sync", "t2"), what);
    const double low = field_number(effect, "low"), high = field_number(effect, "high");
    if (field_string(effect, "objection", NULL)) {
        g_string_printf(measured, "in a run of t2, %s", field_string(effect, "objection", ""));
        return INCONCLUSIVE;
    }
    if (isnan(high))
        return UNTESTED;
    const enum verdict verdict = high < 1 ? YES : low >= 1 ? NO : INCONCLUSIVE;
    g_string_printf(
        measured,
        "%.2f of t1's (95%% interval %.2f to %.2f, %g pairs of runs)%s; the paper's %.2f to %.2f %s",
        field_number(effect, "ratio"), low, high, field_number(effect, "pairs"),
        verdict == INCONCLUSIVE ? ", which may be lower or higher" : "", least, most,
        low > most || high < least ? "lies outside that interval" : "overlaps that interval");
    return verdict;
}

static enum verdict t2_lowers_cpu(const json_t *live, const char *load, GString *measured)
{
    return t2_lowers(live, load, "cpu", 0.78, 0.88, measured);
}

static enum verdict t2_lowers_asr(const json_t *live, const char *load, GString *measured)
{
    return t2_lowers(live, load, "asr", 0.84, 0.96, measured);
}

static enum verdict values_match(const json_t *live, const char *load, GString *measured)
{
    double least_cpu = NAN, most_cpu = NAN, least_asr = NAN, most_asr = NAN;
    bool near = true;
    for_each_item (row, field_at(live, "cases")) {
        const double cpu = field_number(row, "cpu_percent.mean"), asr = field_number(row, "asr_ms.mean");
        if (!field_is(row, "load", load) || json_is_null(field_at(row, "published")) || isnan(cpu))
            continue;
        least_cpu = fmin(least_cpu, cpu);
        most_cpu = fmax(most_cpu, cpu);
        least_asr = fmin(least_asr, asr);
        most_asr = fmax(most_asr, asr);
        near &= fabs(cpu / field_number(row, "published.cpu_percent") - 1) <= 0.2 &&
                fabs(asr / field_number(row, "published.asr_ms") - 1) <= 0.2;
    }
    if (isnan(most_cpu))
        return UNTESTED;
    g_string_printf(measured, "%s%% to %s%%, and %s to %s ms; to reproduce: each within 20%%",
                    readable(least_cpu).text, readable(most_cpu).text, readable(least_asr).text,
                    readable(most_asr).text);
    return near ? YES : NO;
}

static enum verdict spread_lowers_peaks(const json_t *live, const char *load, GString *measured)
{
    const json_t *figures = field_at(live, "figures");
    const double burst = field_number(find(figures, load, "pacing", "burst"), "cpu_peak_percent.mean");
    const double spread = field_number(find(figures, load, "pacing", "spread"), "cpu_peak_percent.mean");
    if (isnan(burst + spread))
        return UNTESTED;
    g_string_printf(measured,
                    "a server's busiest 100 ms takes %s%% under burst and %s%% under spread; to reproduce: "
                    "a quarter less",
                    readable(burst).text, readable(spread).text);
    return spread <= 0.75 * burst ? YES : NO;
}

static const struct finding {
    const char *source, *claim;
    /* One of the two is set. It says what it measured, and by what rule it judged. */
    enum verdict (*test_table)(const json_t *table, GString *measured);
    enum verdict (*test_live)(const json_t *live, const char *load, GString *measured);
    const char *load;
    bool fitted; /* an input was chosen to make it hold */
} FINDINGS[] = {
    {"Table 1", "t1 sends a(s-1) updates a period", t1_is_exact},
    {"Table 1", "t2 sends the published numbers of updates", t2_matches, .fitted = true},
    {"Table 1", "t2 sends fewer updates than t1 in every case", t2_saves_updates},
    {"Table 1", "t2 saves most for skewed avatars, and least for uniform", skewed_saves_most, .fitted = true},
    {"Section 4", "No deviation is over 20% of its mean", deviations_are_small},
    {"Abstract", "t2 reduces the communication between servers", t2_saves_traffic},
    {"Section 2", "Under t1 and t2 every avatar is aware of all its neighbours", nobody_is_missed},
    {"Tables 2 and 3", "Servers use 41% to 91% CPU, and ASR is 236 to 339 ms", NULL, values_match, "paper"},
    {"Tables 2 and 3", "At the paper's size, t2 lowers CPU use", NULL, t2_lowers_cpu, "paper"},
    {"Tables 2 and 3", "At the paper's size, t2 lowers ASR", NULL, t2_lowers_asr, "paper"},
    {"Figures 3 and 4", "At the paper's size, spreading lowers CPU peaks", NULL, spread_lowers_peaks,
     "paper"},
    {"Tables 2 and 3", "With work added, t2 lowers CPU use", NULL, t2_lowers_cpu, "loaded"},
    {"Tables 2 and 3", "With work added, t2 lowers ASR", NULL, t2_lowers_asr, "loaded"},
    {"Figures 3 and 4", "With work added, spreading lowers CPU peaks", NULL, spread_lowers_peaks, "loaded"},
};

void sync_add_findings(json_t *summary)
{
    json_t *findings = json_array();
    for (const struct finding *finding = FINDINGS; finding < FINDINGS + COUNT_OF(FINDINGS); finding++) {
        const json_t *part = field_at(summary, finding->load ? "live" : "table1");
        const bool was_run = json_is_object(part);
        g_autoptr(GString) measured =
            g_string_new(finding->load && !was_run ? "needs --live" : "needs more runs");
        const enum verdict verdict = !was_run        ? UNTESTED
                                     : finding->load ? finding->test_live(part, finding->load, measured)
                                                     : finding->test_table(part, measured);
        json_array_append_new(
            findings, json_pack("{ss ss ss so sb sb}", "source", finding->source, "claim", finding->claim,
                                "measured", measured->str, "reproduces",
                                verdict == YES || verdict == NO ? json_boolean(verdict == YES) : json_null(),
                                "inconclusive", verdict == INCONCLUSIVE, "calibrated", finding->fitted));
    }
    json_object_set_new(summary, "findings", findings);
}
