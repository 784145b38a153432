/* A server's work is the deliveries that it makes. The window is cut into stretches, within which no server
 * comes or goes, and the imbalance is the busiest server's work in each over the mean in each, both summed
 * and both relative to the servers' sizes.
 * So a server is compared only with those that served beside it, and a short stretch counts for little. */
#include "bench/run/results/load.h"

#include <math.h>

#include "bench/run/results/figures.h"
#include "common/base/order.h"
#include "common/stats/work.h"

struct stretch {
    nanos end;
    double most; /* of a server's deliveries over its size */
    double deliveries, sizes;
};

typedef ARRAY(struct stretch) stretches;

static double work_of(const struct sample *sample)
{
    const uint64_t *counts = sample->measured;
    return work_in_deliveries(counts[COUNT_SERVER_DELIVERIES], counts[COUNT_SNAPSHOT_RECORDS],
                              counts[COUNT_SNAPSHOT_CANDIDATES], counts[COUNT_SNAPSHOT_NEIGHBOURS]);
}

static bool serves(const struct saved_part *part, const struct activity *activity)
{
    return part->final.role == ROLE_SERVER && activity->present.start < activity->present.end;
}

/* Beside the first server's, so that equal servers have exactly 1. */
static double size_of(const struct collection *collection, const struct saved_part *part)
{
    const struct capacities *capacities = &collection->scenario->capacity;
    return (double)capacity_of(capacities, part->final.id) / capacity_of(capacities, 0);
}

static int compare_ends(const void *one, const void *other)
{
    const nanos a = ((const struct stretch *)one)->end, b = ((const struct stretch *)other)->end;
    return ORDER(a, b);
}

static stretches cut_window(const struct collection *collection, const struct activity *activities)
{
    stretches all = {0};
    ARRAY_PUSH(all) = (struct stretch){collection->window.end};
    for (size_t i = 0; i < collection->parts.count; i++) {
        if (!serves(collection->parts.items[i], &activities[i]))
            continue;
        if (activities[i].present.start > collection->window.start)
            ARRAY_PUSH(all) = (struct stretch){activities[i].present.start};
        if (activities[i].present.end < collection->window.end)
            ARRAY_PUSH(all) = (struct stretch){activities[i].present.end};
    }
    qsort(all.items, all.count, sizeof *all.items, compare_ends);
    return all;
}

static void add_work(struct stretch *stretch, double deliveries, double size)
{
    stretch->most = fmax(stretch->most, deliveries / size);
    stretch->deliveries += deliveries;
    stretch->sizes += size;
}

/* Splits one server's deliveries among the stretches that it served in, by its samples. */
static bool add_server(stretches *all, const struct saved_part *part, struct window present, double size)
{
    struct error error;
    struct sample_reader *reader = sample_reader_open(part->folder, part->columns, &error);
    if (!reader)
        return false;
    const double total = work_of(&part->final);
    double earlier_count = 0, later_count = 0, placed = 0;
    nanos earlier = present.start, later = present.start;
    struct stretch *stretch = all->items;
    while (stretch->end <= present.start)
        stretch++;
    for (; stretch->end < present.end; stretch++) {
        while (later < stretch->end) {
            const struct sample *sample = sample_reader_next(reader);
            earlier = later;
            earlier_count = later_count;
            later = sample ? nanos_max(sample->time, earlier) : present.end;
            later_count = sample ? work_of(sample) : total;
        }
        const double share = (double)(stretch->end - earlier) / (double)(later - earlier);
        const double so_far = earlier_count + share * (later_count - earlier_count);
        add_work(stretch, so_far - placed, size);
        placed = so_far;
    }
    add_work(stretch, total - placed, size);
    return sample_reader_close(reader, &error);
}

static double imbalance(const struct collection *collection, const struct activity *activities)
{
    stretches all = cut_window(collection, activities);
    bool known = true;
    for (size_t i = 0; known && i < collection->parts.count; i++)
        if (serves(collection->parts.items[i], &activities[i]))
            known = add_server(&all, collection->parts.items[i], activities[i].present,
                               size_of(collection, collection->parts.items[i]));
    double busiest = 0, mean = 0;
    for (size_t i = 0; i < all.count; i++) {
        busiest += all.items[i].most;
        mean += all.items[i].sizes > 0 ? all.items[i].deliveries / all.items[i].sizes : 0;
    }
    free(all.items);
    return known && mean > 0 ? busiest / mean : NAN;
}

/* How many servers there were, over the window. */
static json_t *server_count_json(const struct collection *collection, const struct activity *activities)
{
    stretches all = cut_window(collection, activities);
    double least = NAN, most = NAN, sum = 0;
    nanos start = collection->window.start;
    for (size_t k = 0; collection->parts.count && k < all.count; start = all.items[k++].end) {
        if (all.items[k].end <= start)
            continue;
        double count = 0;
        for (size_t i = 0; i < collection->parts.count; i++)
            count += serves(collection->parts.items[i], &activities[i]) &&
                     window_holds(activities[i].present, start);
        least = fmin(least, count);
        most = fmax(most, count);
        sum += count * (double)(all.items[k].end - start);
    }
    free(all.items);
    const double mean = isnan(most) ? NAN : sum / (double)(start - collection->window.start);
    return json_pack("{so so so}", "least", count_json(least), "most", count_json(most), "mean",
                     figure_json(mean));
}

json_t *load_json(const struct collection *collection, const struct activity *activities)
{
    const struct saved_part *busiest = NULL;
    double most = 0;
    double over_capacity = collection_count(collection, ROLE_SERVER) ? 0 : NAN;
    for (size_t i = 0; i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (part->final.role != ROLE_SERVER)
            continue;
        over_capacity += part->final.gauges[GAUGE_PEAK_AVATARS] >
                         capacity_of(&collection->scenario->capacity, part->final.id);
        const double work = work_of(&part->final) / size_of(collection, part);
        if (work > most) {
            most = work;
            busiest = part;
        }
    }
    return json_pack("{so so so so}", "imbalance", figure_json(imbalance(collection, activities)), "busiest",
                     busiest ? json_string(part_name(busiest).text) : json_null(), "servers_over_capacity",
                     count_json(over_capacity), "servers", server_count_json(collection, activities));
}
