#include "bench/run/results/replication.h"

#include <math.h>

#include "bench/run/results/figures.h"
#include "bench/support/output/fields.h"

/* The keys that mean nothing in the other mode: in the summary, or in each of its servers and classes. */
static const char *const ONLY_FORWARDING[] = {"asr_ms",
                                              "last_ack_ms",
                                              "acks",
                                              "moves.alone",
                                              "interserver.deliveries",
                                              "interserver.ack_bytes",
                                              "hold",
                                              "hold_ms",
                                              "longest_hold_ms",
                                              "drops.expired",
                                              "account.deliveries",
                                              "account.acks",
                                              NULL};
static const char *const ONLY_SNAPSHOTS[] = {"response_ms", "snapshots", "account.snapshots", NULL};

/* Makes a figure null, or each one of an object. The keys stay, so that one path suits runs of both modes. */
static void blank(json_t *owner, const char *path)
{
    const char *dot = strrchr(path, '.'), *key = dot ? dot + 1 : path;
    g_autofree char *outer = dot ? g_strndup(path, (size_t)(dot - path)) : NULL;
    json_t *parent = outer ? field_at(owner, outer) : owner, *value = json_object_get(parent, key);
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        json_object_iter_set_new(value, member, json_null());
    if (value && !json_is_object(value))
        json_object_set_new(parent, key, json_null());
}

/* Of the server with that name, or of all for NULL. */
static json_t *snapshots_json(const struct collection *collection, const char *server)
{
    double counts[COUNTER_KINDS] = {0}, known = NAN;
    for (size_t i = 0; collection->started && i < collection->parts.count; i++) {
        const struct saved_part *part = collection->parts.items[i];
        if (part->final.role != ROLE_SERVER || (server && strcmp(server, part_name(part).text) != 0))
            continue;
        known = 1;
        for (int counter = 0; counter < COUNTER_KINDS; counter++)
            counts[counter] += (double)part->final.measured[counter];
    }
    const double sent = known * counts[COUNT_SNAPSHOTS], skipped = known * counts[COUNT_SNAPSHOTS_SKIPPED];
    const double updates = known * counts[COUNT_SERVER_DELIVERIES];
    const double period = nanos_to_ms(collection->scenario->snapshot_period) * (sent + skipped) / sent;
    return json_pack("{so so so so so so so so}", "sent", count_json(sent), "skipped", count_json(skipped),
                     "period_ms", figure_json(period), "records",
                     count_json(known * counts[COUNT_SNAPSHOT_RECORDS]), "updates", count_json(updates),
                     "bytes_per_update", figure_json(counts[COUNT_CLIENT_BYTES] / updates), "mean_neighbours",
                     figure_json(counts[COUNT_SNAPSHOT_NEIGHBOURS] / sent), "mean_candidates",
                     figure_json(counts[COUNT_SNAPSHOT_CANDIDATES] / sent));
}

void replication_add(json_t *summary, const struct collection *collection, const json_t *views)
{
    json_object_set_new(summary, "view", json_pack("O?", field_at(views, "all")));
    for_each_numbered (index, class, field_at(summary, "classes"))
        json_object_set_new(class, "view",
                            json_pack("O?", json_array_get(field_at(views, "classes"), index)));
    json_object_set_new(summary, "snapshots", snapshots_json(collection, NULL));
    for_each_item (server, field_at(summary, "servers"))
        json_object_set_new(server, "snapshots", snapshots_json(collection, field_string(server, "id", "")));

    const bool has_snapshots = collection->scenario->replication == REPLICATION_SNAPSHOT;
    json_object_set_new(summary, "replication", json_string(has_snapshots ? "snapshot" : "forward"));
    for (const char *const *path = has_snapshots ? ONLY_FORWARDING : ONLY_SNAPSHOTS; *path; path++) {
        blank(summary, *path);
        blank(field_at(summary, "bots.with_set_aside"), *path);
        for_each_item (server, field_at(summary, "servers"))
            blank(server, *path);
        for_each_item (class, field_at(summary, "classes"))
            blank(class, *path);
    }
}

bool results_have_snapshots(const json_t *summary)
{
    return !strcmp(field_string(summary, "replication", ""), "snapshot");
}

bool results_have_figure(const json_t *summary, const char *path)
{
    for (const char *const *other = results_have_snapshots(summary) ? ONLY_FORWARDING : ONLY_SNAPSHOTS;
         *other; other++)
        if (g_str_has_prefix(path, *other))
            return false;
    return true;
}
