/* The distributions of ASR and last-ACK time, or under snapshots of the response. */
#include "bench/pages/report/columns.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/run.h"
#include "bench/run/results/results.h"

enum {
    BAR_COUNT = 48,
    WIDE_RANGE = 20, /* a longest time over the shortest that calls for a logarithmic axis */
};

struct bucket {
    double from, to, moves, share_so_far;
};

static void take_bucket(void *buckets, const double *values)
{
    const struct bucket bucket = {values[0], values[1], values[2], values[3]};
    if (bucket.to > bucket.from && bucket.from >= 0 && bucket.moves > 0)
        g_array_append_val(buckets, bucket);
}

static bool read_buckets(const char *folder, const char *file, GArray *buckets, struct error *error)
{
    static const char *const NAMES[] = {"from_ms", "to_ms", "moves", "cumulative_share", NULL};
    return columns_read(folder, file, NAMES, take_bucket, buckets, error);
}

static const struct bucket *bucket_at(const GArray *buckets, size_t index)
{
    return &g_array_index(buckets, struct bucket, index);
}

/* Widened, if need be, so that one sharp peak does not fill it. */
static struct axis time_axis(const char *label, double least, double most)
{
    if (least > 0 && most > WIDE_RANGE * least)
        return (struct axis){label, "ms", .log = true, .min = least / 1.1, .max = most * 1.1};
    return (struct axis){label, "ms", .max = most > 1e-5 ? 1.1 * most : 1};
}

/* In bars from the axis's start. */
static double position_on(const struct axis *axis, double time)
{
    return BAR_COUNT * (axis->log ? log(time / axis->min) / log(axis->max / axis->min) : time / axis->max);
}

static double time_at(const struct axis *axis, size_t bars)
{
    const double share = (double)bars / BAR_COUNT;
    return axis->log ? axis->min * pow(axis->max / axis->min, share) : axis->max * share;
}

static const json_t *round_trips(const json_t *summary)
{
    return field_at(summary, results_have_snapshots(summary) ? "response_ms" : "asr_ms");
}

static bool is_instant(const json_t *summary)
{
    return field_number(round_trips(summary), "max") == 0;
}

static void draw_histogram(struct page *page, const json_t *summary, const GArray *buckets)
{
    const struct axis axis =
        time_axis("Round trip", bucket_at(buckets, 0)->from, bucket_at(buckets, buckets->len - 1)->to);
    const bool has_snapshots = results_have_snapshots(summary);
    json_t *figure =
        page_figure(page, &(struct figure){has_snapshots ? "response" : "asr",
                                           has_snapshots ? "Response distribution" : "ASR distribution",
                                           .x = axis, .y = {"Moves", "%"}});
    double bars[BAR_COUNT] = {0}, total = 0;
    for (size_t i = 0; i < buckets->len; i++) {
        const struct bucket *bucket = bucket_at(buckets, i);
        const double position = position_on(&axis, (bucket->from + bucket->to) / 2);
        bars[(size_t)fmin(fmax(position, 0), BAR_COUNT - 1)] += bucket->moves;
        total += bucket->moves;
    }
    json_t *series =
        figure_series(figure, has_snapshots ? "response" : "ASR", palette_colour(0), STROKE_AREA);
    for (size_t bar = 0; bar < BAR_COUNT; bar++) {
        series_point(series, time_at(&axis, bar), 100 * bars[bar] / total);
        series_point(series, time_at(&axis, bar + 1), 100 * bars[bar] / total);
    }
    if (is_instant(summary)) {
        block_caption(figure, "Every round trip took no time: this simulated network has no delay.");
        return;
    }
    figure_mark(figure, field_number(round_trips(summary), "p50"), "p50");
    figure_mark(figure, field_number(round_trips(summary), "p99"), "p99");
    if (has_snapshots)
        block_caption(figure, "From a move until the snapshot that confirmed it, over %s.",
                      readable_count(total, "move").text);
    else
        block_caption(figure, "A move's round trip is the mean over its ACKs, and %s had any.",
                      readable_count(total, "move").text);
}

/* Past the slowest move the curve falls to the foot of its axis, unless some moves never ended. */
static void add_tail(json_t *series, const GArray *buckets, double start, double foot)
{
    double slower = 1;
    series_point(series, start, 100);
    for (size_t i = 0; i < buckets->len && slower > 0; i++) {
        series_point(series, bucket_at(buckets, i)->from, 100 * slower);
        series_point(series, bucket_at(buckets, i)->to, 100 * slower);
        slower = 1 - bucket_at(buckets, i)->share_so_far;
    }
    series_point(series, bucket_at(buckets, buckets->len - 1)->to, fmax(100 * slower, foot));
}

static void draw_tails(struct page *page, const json_t *summary, const GArray *asr, const GArray *last_ack)
{
    const bool has_snapshots = results_have_snapshots(summary);
    const GArray *slowest = has_snapshots ? asr : last_ack;
    const struct axis axis =
        time_axis("Time", bucket_at(asr, 0)->from,
                  fmax(bucket_at(asr, asr->len - 1)->to, bucket_at(slowest, slowest->len - 1)->to));
    const double rarest =
        100 / fmax(field_number(summary, has_snapshots ? "response_ms.samples" : "last_ack_ms.samples"), 10);
    const struct axis share = {"Moves at least so slow", "%", .log = true,
                               .min = pow(10, floor(log10(rarest))), .max = 100};
    json_t *figure = page_figure(page, &(struct figure){"tail", "The slow tail", .x = axis, .y = share});
    add_tail(figure_series(figure, has_snapshots ? "response" : "ASR", palette_colour(0), STROKE_LINE), asr,
             axis.min, share.min);
    if (!has_snapshots)
        add_tail(figure_series(figure, "last ACK", palette_colour(1), STROKE_DASHED), last_ack, axis.min,
                 share.min);
    block_caption(figure, "p99 is where a curve crosses 1%%.");
    if (field_number(summary, "last_ack_ms.never") > 0)
        block_caption(figure, "%s never completed, which keeps the last-ACK curve up.",
                      readable_count(field_number(summary, "last_ack_ms.never"), "move").text);
}

bool run_latency(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    g_autoptr(GArray) asr = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    g_autoptr(GArray) last_ack = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    const bool has_snapshots = results_have_snapshots(summary);
    if (!read_buckets(folder, has_snapshots ? "response_histogram.csv" : "asr_histogram.csv", asr, error) ||
        (!has_snapshots && !read_buckets(folder, "last_ack_histogram.csv", last_ack, error)))
        return false;
    if (!asr->len || (!has_snapshots && !last_ack->len)) {
        page_remark(page, TONE_PLAIN, "No move made a round trip, so there is no latency to show.");
        return true;
    }
    page_section(page, "Round trips");
    draw_histogram(page, summary, asr);
    if (!is_instant(summary))
        draw_tails(page, summary, asr, last_ack);
    return true;
}
