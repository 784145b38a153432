#include "tests/support/testing.h"

#include "bench/support/sorter/sorter.h"
#include "common/stats/measures.h"

static int compare_nanos(const void *a, const void *b)
{
    return (*(const nanos *)a > *(const nanos *)b) - (*(const nanos *)a < *(const nanos *)b);
}

static nanos draw_duration(struct rng *rng)
{
    return (nanos)exp2(41 * rng_uniform(rng)) - 1;
}

static void no_sample_has_no_percentile(void **state)
{
    (void)state;
    static struct histogram histogram;
    nanos value = 0;
    assert_false(histogram_percentile(&histogram, 0.5, &value));
    histogram.endless = 3;
    assert_false(histogram_percentile(&histogram, 0, &value));
}

static void percentiles_are_ordered_and_near_the_true_rank(void **state)
{
    (void)state;
    static const size_t COUNTS[] = {1, 2, 53, 100, 5000};
    struct rng rng = {1};
    for (size_t trial = 0; trial < 10 * COUNT_OF(COUNTS); trial++) {
        const size_t count = COUNTS[trial % COUNT_OF(COUNTS)];
        g_autofree nanos *values = g_new(nanos, count);
        g_autofree struct histogram *histogram = g_new0(struct histogram, 1);
        for (size_t i = 0; i < count; i++)
            histogram_add(histogram, values[i] = draw_duration(&rng));
        qsort(values, count, sizeof *values, compare_nanos);
        nanos before = values[0], value = 0;
        for (size_t percent = 0; percent <= 100; percent++) {
            const nanos truth = values[MAX(1, (percent * count + 99) / 100) - 1];
            assert_true(histogram_percentile(histogram, (double)percent / 100, &value));
            assert_near((double)value, (double)truth, 0.004 * (double)truth);
            assert_in_range(value, before, values[count - 1]);
            before = value;
        }
        assert_int_equal(value, values[count - 1]);
    }
}

static void endless_samples_rank_last(void **state)
{
    (void)state;
    static struct histogram histogram = {.endless = 2};
    for (nanos i = 1; i <= 98; i++)
        histogram_add(&histogram, i);
    nanos value = 0;
    assert_true(histogram_percentile(&histogram, 0.5, &value));
    assert_int_equal(value, 50);
    assert_true(histogram_percentile(&histogram, 0.98, &value));
    assert_int_equal(value, 98);
    assert_false(histogram_percentile(&histogram, 0.99, &value));
}

static void extreme_values_are_kept(void **state)
{
    (void)state;
    static struct histogram histogram;
    histogram_add(&histogram, -5);
    histogram_add(&histogram, INT64_MAX);
    assert_int_equal(histogram.min, 0);
    assert_int_equal(histogram.max, INT64_MAX);
    assert_int_equal(histogram.buckets[0] + histogram.buckets[HISTOGRAM_BUCKETS - 1], 2);
}

static void merged_histograms_equal_one(void **state)
{
    (void)state;
    static struct histogram whole, pieces[4], merged;
    struct rng rng = {2};
    for (int i = 0; i < 3000; i++) {
        const nanos value = 1000 + draw_duration(&rng);
        histogram_add(&whole, value);
        histogram_add(&pieces[1 + i % 3], value);
    }
    whole.endless = pieces[0].endless = 7;
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        histogram_merge(&merged, &pieces[i]);
    assert_memory_equal(&merged, &whole, sizeof whole);
}

static uint64_t sync_count_when_cut_at(nanos end)
{
    struct counters counters = {.window = {3 * SECOND, 30 * SECOND}};
    for (nanos time = 0; time < 32 * SECOND; time += SECOND) {
        if (time == end)
            counters_cut_window(&counters, end);
        counters_add_periodic(&counters, COUNT_SYNC_UPDATES, 5 * SECOND, time, 1);
    }
    assert_int_equal(counters.total[COUNT_SYNC_UPDATES], 32);
    return counters.measured[COUNT_SYNC_UPDATES];
}

static void a_cut_window_keeps_only_whole_periods(void **state)
{
    (void)state;
    assert_int_equal(sync_count_when_cut_at(NEVER), 25);
    assert_int_equal(sync_count_when_cut_at(17 * SECOND), 10);
    assert_int_equal(sync_count_when_cut_at(15 * SECOND), 10);
    assert_int_equal(sync_count_when_cut_at(9 * SECOND), 0);
    assert_int_equal(sync_count_when_cut_at(SECOND), 0);
}

static void each_server_has_one_entry_of_round_trips(void **state)
{
    (void)state;
    static struct measures measures;
    struct rng rng = {3};
    for (int i = 0; i < 300; i++)
        measures_round_trips(&measures, (uint32_t)rng_below(&rng, 20) - 1)->mean.avatars++;
    assert_int_equal(measures.round_trips.count, 20);
    assert_true(measures_round_trips(&measures, UINT32_MAX)->mean.avatars > 0);
    measures_clear(&measures);
}

struct numbered {
    nanos time;
    uint64_t number;
};

static void sorting_is_stable_in_any_memory(void **state)
{
    (void)state;
    struct rng rng = {4};
    for (int trial = 0; trial < 60; trial++) {
        const uint64_t count = trial < 3 ? (uint64_t)trial : rng_below(&rng, 2000);
        struct sorter *sorter =
            sorter_new(sizeof(struct numbered), (size_t)1 << (trial % 17), scratch_path("."));
        for (uint64_t i = 0; i < count; i++)
            sorter_add(sorter, &(struct numbered){(nanos)rng_below(&rng, 100) - 50, i});
        struct numbered before = {INT64_MIN, 0};
        uint64_t seen = 0;
        for (const struct numbered *next = NULL; (next = sorter_next(sorter)); seen++) {
            assert_true(next->time > before.time ||
                        (next->time == before.time && next->number > before.number));
            before = *next;
        }
        assert_int_equal(seen, count);
        struct error error;
        assert_true(sorter_close(sorter, &error));
    }
}

static void a_sort_that_cannot_spill_says_so(void **state)
{
    (void)state;
    struct sorter *sorter = sorter_new(sizeof(struct numbered), 64, scratch_path("nowhere"));
    for (int i = 0; i < 100; i++)
        sorter_add(sorter, &(struct numbered){0});
    assert_null(sorter_next(sorter));
    struct error error;
    assert_false(sorter_close(sorter, &error));
    assert_contains(error.message, "nowhere");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sample_has_no_percentile),
        cmocka_unit_test(percentiles_are_ordered_and_near_the_true_rank),
        cmocka_unit_test(endless_samples_rank_last),
        cmocka_unit_test(extreme_values_are_kept),
        cmocka_unit_test(merged_histograms_equal_one),
        cmocka_unit_test(a_cut_window_keeps_only_whole_periods),
        cmocka_unit_test(each_server_has_one_entry_of_round_trips),
        cmocka_unit_test(sorting_is_stable_in_any_memory),
        cmocka_unit_test(a_sort_that_cannot_spill_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
