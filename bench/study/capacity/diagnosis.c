#include "bench/study/capacity/diagnosis.h"

#include <math.h>

#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"

#define SATURATED_PERCENT 90 /* of a core */
#define CROWDED_PERCENT 80   /* of all a host's cores; the kernel's own work takes much of the rest */

const char *const CAUSE_NAMES[] = {
    [CAUSE_NONE] = NULL,
    [CAUSE_SERVER_CPU] = "server CPU",
    [CAUSE_SERVER_QUEUES] = "server queues",
    [CAUSE_DELIVERIES] = "server deliveries",
    [CAUSE_BYTES] = "server bytes",
    [CAUSE_REQUIREMENT] = "requirement",
    [CAUSE_MISSES] = "missed deliveries",
    [CAUSE_UNMEASURED] = "not measured",
    [CAUSE_BOTS] = "bots",
    [CAUSE_HOST] = "shared cores",
    [CAUSE_REFUSED] = "not started",
    [CAUSE_BROKEN] = "failed run",
};

bool requirement_caps_load(const struct requirement *requirement)
{
    return requirement->below && !requirement->above && requirement->limit > 0 &&
           g_regex_match_simple("^servers\\..*(_per_s|avatars|cpu_percent)$", requirement->path, 0, 0);
}

G_GNUC_PRINTF(3, 4) static bool blame(struct diagnosis *diagnosis, enum cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(diagnosis->reason, sizeof diagnosis->reason, format, arguments);
    va_end(arguments);
    diagnosis->cause = cause;
    return true;
}

static struct reading highest(const json_t *summary, const char *path)
{
    return requirement_judge(&(struct requirement){.path = (char *)path, .below = true}, summary).worst;
}

/* Scoring sees every kind of miss, but only in its sample of moves, and also counts a delivery that came too
 * late to be acknowledged. Without it, a move that is not complete stands for all its deliveries. */
static double missed_share(const json_t *summary)
{
    const double planned = field_number(summary, "moves.planned");
    const double scored = field_number(summary, "awareness.missed_share");
    const double incomplete = 1 - field_number(summary, "moves.complete") / planned;
    const double unacknowledged = 1 - field_number(summary, "acks") / field_number(summary, "deliveries");
    const double shed = fmin(field_number(summary, "drops.shed") / planned, incomplete);
    return fmax(fmax(isnan(scored) ? incomplete : scored, unacknowledged), fmax(shed, 0));
}

static bool blame_invalid(struct diagnosis *diagnosis, const json_t *summary)
{
    size_t index;
    json_t *problem;
    json_array_foreach (field_at(summary, "problems"), index, problem) {
        const char *text = json_string_value(problem);
        const bool is_bots = g_str_has_prefix(text, "the bots");
        if (!is_bots || !index)
            blame(diagnosis, is_bots ? CAUSE_BOTS : CAUSE_BROKEN, "%s", text);
        if (!is_bots)
            break;
    }
    return diagnosis->cause != CAUSE_NONE;
}

/* Where 100 is one core. */
static double host_percent(const json_t *summary, const json_t *host)
{
    const double each_bots = 100 * field_number(summary, "bots.cpu_seconds") /
                             field_number(summary, "window.seconds") /
                             field_number(summary, "bots.processes");
    double percent = 0;
    size_t index;
    json_t *item;
    json_array_foreach (field_at(host, "daemons"), index, item)
        percent += g_str_has_prefix(json_string_value(item), "bots") ? each_bots : 0;
    json_array_foreach (field_at(summary, "servers"), index, item)
        if (json_equal(field_at(item, "host"), field_at(host, "name")))
            percent += fmax(field_number(item, "cpu_percent"), 0);
    return percent;
}

/* Late ACKs and lost deliveries look the same whichever end was short of CPU. A saturated server is the cause
 * only if the bots kept up. */
static bool blame_cpu(struct diagnosis *diagnosis, const json_t *summary)
{
    const double bots = field_number(summary, "bots.cpu_percent");
    const struct reading server = highest(summary, "servers.cpu_percent");
    if (bots >= SATURATED_PERCENT)
        return blame(diagnosis, CAUSE_BOTS, "a bots process used %.0f%% of a core", bots);
    if (server.value >= SATURATED_PERCENT)
        return blame(diagnosis, CAUSE_SERVER_CPU, "%s used %.0f%% of a core", server.where, server.value);
    size_t index;
    json_t *host;
    json_array_foreach (field_at(summary, "hosts"), index, host) {
        const double cores = field_number(host, "cores"), used = host_percent(summary, host) / cores;
        if (used >= CROWDED_PERCENT && (double)json_array_size(field_at(host, "daemons")) > cores)
            return blame(diagnosis, CAUSE_HOST,
                         "the daemons on %s shared %.0f cores and kept them %.0f%% busy",
                         field_string(host, "name", ""), cores, used);
    }
    return false;
}

static bool blame_queues(struct diagnosis *diagnosis, const json_t *summary)
{
    static const char *const DROPS[][2] = {
        {"drops.shed", "moves were shed"},
        {"drops.server_kernel", "datagrams overflowed the servers' sockets"},
        {"drops.send_queue", "packets found a full link"}};
    /* Packets for a dead server count as the last kind. */
    const size_t kinds = COUNT_OF(DROPS) - (json_array_size(field_at(summary, "faults")) > 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < kinds; i++)
        if (field_number(summary, DROPS[i][0]) > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? " and " : "",
                                   readable(field_number(summary, DROPS[i][0])).text, DROPS[i][1]);
    const double percent = highest(summary, "servers.cpu_percent").value;
    if (text->len && !isnan(percent))
        g_string_append_printf(text,
                               " at no more than %.0f%% CPU, as happens in bursts or on a core that other "
                               "programs share",
                               percent);
    return text->len && blame(diagnosis, CAUSE_SERVER_QUEUES, "%s", text->str);
}

static void blame_misses(struct diagnosis *diagnosis, const json_t *summary)
{
    const char *why = "the sync technique's view of other servers was out of date; try --sync interest or a "
                      "shorter --sync-period";
    if (field_number(summary, "drops.emulated") > 0)
        why = "--loss drops packets";
    else if (json_array_size(field_at(summary, "faults")))
        why = "a server was killed";
    else if (!(field_number(summary, "awareness.missed_share") > MISSED_SHARE_LIMIT))
        why = "moves were not acknowledged in time";
    else if (!strcmp(field_string(summary, "scenario.sync", ""), "interest"))
        why = "avatars outran the sync technique";
    blame(diagnosis, CAUSE_MISSES, "%s%% of deliveries were missed, over 0.1%%, with no sign of overload: %s",
          readable(100 * diagnosis->missed_share).text, why);
}

static enum cause cause_of(const struct requirement *requirement, struct verdict verdict,
                           const json_t *summary)
{
    const bool all_complete =
        field_number(summary, "moves.complete") == field_number(summary, "moves.planned");
    if (isnan(verdict.worst.value) && (all_complete || !strstr(requirement->path, "_ms")))
        return CAUSE_UNMEASURED;
    if (g_str_has_prefix(requirement->path, "bots."))
        return CAUSE_BOTS;
    if (!requirement_caps_load(requirement))
        return CAUSE_REQUIREMENT;
    return strstr(requirement->path, "cpu")          ? CAUSE_SERVER_CPU
           : strstr(requirement->path, "deliveries") ? CAUSE_DELIVERIES
           : strstr(requirement->path, "bytes")      ? CAUSE_BYTES
                                                     : CAUSE_REQUIREMENT;
}

/* Of the requirements that were missed, the one that is farthest over its limit gave way first. */
static void blame_requirements(struct diagnosis *diagnosis, const requirements *required,
                               const json_t *summary)
{
    double farthest = -1;
    for (size_t i = 0; i < required->count; i++) {
        const struct requirement *requirement = &required->items[i];
        const struct verdict verdict = requirement_judge(requirement, summary);
        const double usage =
            requirement_caps_load(requirement) ? fmax(verdict.worst.value / requirement->limit, 0) : 0;
        diagnosis->usage = fmax(diagnosis->usage, usage);
        if (verdict.met || usage <= farthest)
            continue;
        farthest = usage;
        json_auto_t *record = requirement_json(requirement, verdict);
        g_autofree char *text = verdict_text(record);
        blame(diagnosis, cause_of(requirement, verdict, summary), "%s", text);
    }
}

struct diagnosis diagnose(const requirements *required, const json_t *summary)
{
    struct diagnosis diagnosis = {.missed_share = missed_share(summary)};
    if (blame_invalid(&diagnosis, summary))
        return diagnosis;
    blame_requirements(&diagnosis, required, summary);
    const bool is_leaky = diagnosis.missed_share > MISSED_SHARE_LIMIT;
    if (diagnosis.cause ? diagnosis.cause != CAUSE_REQUIREMENT || diagnosis.usage >= 1 : !is_leaky)
        return diagnosis;
    /* A latency or a miss is a symptom: look for what lies behind it. */
    g_autofree char *symptom = diagnosis.cause ? g_strdup(diagnosis.reason)
                                               : g_strdup_printf("%s%% of deliveries were missed",
                                                                 readable(100 * diagnosis.missed_share).text);
    if (blame_cpu(&diagnosis, summary) || blame_queues(&diagnosis, summary)) {
        g_autofree char *behind = g_strdup(diagnosis.reason);
        blame(&diagnosis, diagnosis.cause, "%s; %s", behind, symptom);
    } else if (!diagnosis.cause) {
        blame_misses(&diagnosis, summary);
    }
    return diagnosis;
}
