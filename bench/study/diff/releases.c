#include "bench/study/diff/releases.h"

#include "bench/support/output/fields.h"
#include "common/text/units.h"

/* Builds between releases share a version, so the keys tell. */
static bool is_early(const json_t *run)
{
    return field_at(run, "moves") && !field_at(run, "verdict");
}

static void add_total_bytes(const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len && is_early(runs->pdata[i]); i++) {
        const json_t *run = runs->pdata[i];
        const json_int_t total = field_integer(run, "interserver.bytes") +
                                 field_integer(run, "interserver.ack_bytes") +
                                 field_integer(run, "handoff.bytes");
        json_object_set_new(field_at(run, "interserver"), "total_bytes", json_integer(total));
    }
}

/* 0.2.0 set no round trips aside, and knew only how many moves were complete. */
static void measure_as_early(json_t *later)
{
    const char *name;
    json_t *timing;
    json_object_foreach (field_at(later, "bots.with_set_aside"), name, timing)
        json_object_update(json_object_get(later, name), timing);
    json_object_del(field_at(later, "verdict"), "done_share");
}

const struct subject *releases_align(const struct subject *one, const struct subject *other)
{
    add_total_bytes(one->runs);
    add_total_bytes(other->runs);
    if (is_early(one->runs->pdata[0]) == is_early(other->runs->pdata[0]))
        return NULL;
    const struct subject *early = is_early(one->runs->pdata[0]) ? one : other,
                         *later = early == one ? other : one;
    for (guint i = 0; i < later->runs->len; i++)
        measure_as_early(later->runs->pdata[i]);
    return early;
}

static bool matches(const char *path, const char *expression)
{
    return g_regex_match_simple(expression, path, 0, 0);
}

static bool saw_t2_begin(const json_t *run, const json_t *settings)
{
    struct error ignored;
    nanos period;
    return field_is(settings, "sync", "t2") &&
           units_parse_time(field_string(settings, "sync-period", ""), &period, &ignored) &&
           1000 * field_number(run, "window.start_s") < nanos_to_ms(period);
}

static const char *redefinition(const json_t *run, const json_t *settings, const char *path)
{
    if (matches(path, "asr_ms\\.") &&
        field_number(run, "moves.complete") < field_number(run, "moves.planned"))
        return "0.2.0 took ASR over the complete moves alone";
    if (matches(path, "^interserver\\.(records|bytes|total_bytes)|interserver_bytes_per_s|_per_period$") &&
        saw_t2_begin(run, settings))
        return "in 0.2.0, t2 was silent for its first period";
    if (matches(path, "^awareness\\.(missed|spurious)") && field_is(settings, "transport", "tcp") &&
        !field_is(settings, "loss", "0"))
        return "0.2.0 counted TCP's retransmissions as misses";
    if (matches(path, "^servers\\..*(_per_s|cpu_percent)$") &&
        strstr(field_string(settings, "at", ""), ":drain:"))
        return "0.2.0 took a drained server's rates over its idle time too";
    if (matches(path, "replica_age_ms\\."))
        return "0.2.0 counted the time before every replica had had its turn";
    if (matches(path, "_kernel$|kernel_drops$"))
        return "0.2.0 counted unsent datagrams in it, and only some of those dropped";
    if (matches(path, "bad_packets$"))
        return "0.2.0 counted packets that came just after a handoff or a leave";
    return NULL;
}

const char *releases_redefinition(const struct subject *early, const char *path)
{
    const char *reason = NULL;
    for (guint i = 0; early && !reason && i < early->runs->len; i++)
        reason = redefinition(early->runs->pdata[i], early->settings, path);
    return reason;
}
