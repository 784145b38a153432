#include "bench/study/capacity/diagnosis.h"

#include <math.h>

#include "bench/run/results/results.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"

#define MISSED_SHARE_LIMIT 0.001 /* unless the user gives one */
#define SATURATED_PERCENT 90     /* of a core */
#define CROWDED_PERCENT 80       /* of all a host's cores; the kernel's own work takes much of the rest */

static const char *const CAUSE_NAMES[] = {
    [CAUSE_NONE] = NULL,
    [CAUSE_SERVER_CPU] = "server CPU",
    [CAUSE_SERVER_QUEUES] = "server queues",
    [CAUSE_DELIVERIES] = "server deliveries",
    [CAUSE_BYTES] = "server bytes",
    [CAUSE_CLIENT_LINKS] = LIMIT_BANDWIDTH,
    [CAUSE_SERVER_LINKS] = LIMIT_SERVER_BANDWIDTH,
    [CAUSE_REQUIREMENT] = "requirement",
    [CAUSE_MISSES] = "missed deliveries",
    [CAUSE_UNMEASURED] = "not measured",
    [CAUSE_BOTS] = "bots",
    [CAUSE_HOST] = "shared cores",
    [CAUSE_REFUSED] = "not started",
    [CAUSE_BROKEN] = "failed run",
};

const char *diagnosis_name(const struct diagnosis *diagnosis)
{
    return diagnosis->cause == CAUSE_INVALID ? PROBLEM_NAMES[diagnosis->problem]
                                             : CAUSE_NAMES[diagnosis->cause];
}

bool requirement_caps_load(const struct requirement *requirement)
{
    return requirement->below && !requirement->above && requirement->limit > 0 &&
           g_regex_match_simple("^servers\\..*(_per_s|avatars|(cpu|busy)_percent)$", requirement->path, 0, 0);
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
    g_autoptr(GArray) readings = readings_at(summary, path);
    struct reading most = {NAN};
    for (guint i = 0; i < readings->len; i++)
        if (isnan(most.value) || g_array_index(readings, struct reading, i).value > most.value)
            most = g_array_index(readings, struct reading, i);
    return most;
}

static bool limits_misses(const struct requirement *requirement)
{
    return requirement->below && !requirement->above &&
           g_str_has_prefix(requirement->path, "awareness.missed");
}

/* The share of deliveries that emulated loss may have taken. The verdict has its share of round trips, and a
 * delivery is the first half of one. A datagram takes all its deliveries with it, so chance is reckoned by
 * moves, with a tenth more for moves that travel together. */
static double misses_asked_for(const json_t *summary)
{
    if (!(field_number(summary, "drops.emulated") > 0))
        return 0;
    const struct run_verdict verdict = verdict_read(summary);
    const double expected = 1 - sqrt(fmin(verdict.done_share + verdict.lost_share, 1));
    const double moves = fmax(field_number(summary, "awareness.scored_moves"), 1);
    return 1.1 * expected + 4 * sqrt(expected / moves);
}

/* The user's own limit on misses takes the place of ours. */
static bool misses_too_many(const requirements *required, const json_t *summary)
{
    for (size_t i = 0; i < required->count; i++)
        if (limits_misses(&required->items[i]))
            return false;
    return verdict_read(summary).lost_share > LOST_SHARE_LIMIT ||
           field_number(summary, "awareness.missed_share") > MISSED_SHARE_LIMIT + misses_asked_for(summary);
}

/* Under snapshots no delivery is expected, so this is where a sync technique's misses show. */
static bool knows_too_few(const requirements *required, const json_t *summary)
{
    for (size_t i = 0; i < required->count; i++)
        if (!strcmp(required->items[i].path, "view.known_share"))
            return false;
    return (results_have_snapshots(summary) || field_at(summary, "engine")) &&
           field_number(summary, "view.known_share") < KNOWN_SHARE_LIMIT;
}

static void blame_invalid(struct diagnosis *diagnosis, struct run_verdict verdict)
{
    const bool is_broken = verdict.cause == PROBLEM_PROCESS || verdict.cause == PROBLEM_RECORDS;
    diagnosis->problem = verdict.cause;
    blame(diagnosis,
          is_broken                       ? CAUSE_BROKEN
          : verdict.cause == PROBLEM_BOTS ? CAUSE_BOTS
                                          : CAUSE_INVALID,
          "%s", verdict.problem);
}

/* Where 100 is one core. */
static double host_percent(const json_t *summary, const json_t *host)
{
    const double each_bots = 100 * field_number(summary, "bots.cpu_seconds") /
                             field_number(summary, "window.seconds") /
                             field_number(summary, "bots.processes");
    double percent = 0;
    for_each_item (item, field_at(host, "daemons"))
        percent += g_str_has_prefix(json_string_value(item), "bots") ? each_bots : 0;
    for_each_item (item, field_at(summary, "servers"))
        if (json_equal(field_at(item, "host"), field_at(host, "name")))
            percent += fmax(field_number(item, "cpu_percent"), 0);
    return percent;
}

/* Late ACKs and lost deliveries look the same whichever end was short of CPU. A saturated server is the cause
 * only if the bots kept up. */
static bool blame_cpu(struct diagnosis *diagnosis, const json_t *summary)
{
    const double bots = field_number(summary, "bots.cpu_percent");
    struct reading server = highest(summary, "servers.busy_percent");
    if (isnan(server.value))
        server = highest(summary, "servers.cpu_percent");
    if (bots >= SATURATED_PERCENT)
        return blame(diagnosis, CAUSE_BOTS, "a bots process used %.0f%% of a core", bots);
    if (server.value >= SATURATED_PERCENT)
        return blame(diagnosis, CAUSE_SERVER_CPU, "%s was busy %.0f%% of the time", server.where,
                     server.value);
    for_each_item (host, field_at(summary, "hosts")) {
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
        {"snapshots.skipped", "snapshots were skipped"},
        {"drops.server_kernel", "datagrams overflowed the servers' sockets"}};
    if (!verdict_read(summary).overloaded)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < COUNT_OF(DROPS); i++)
        if (field_number(summary, DROPS[i][0]) > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? " and " : "",
                                   readable(field_number(summary, DROPS[i][0])).text, DROPS[i][1]);
    if (!text->len)
        g_string_assign(text, "servers dropped work");
    const double percent = highest(summary, "servers.cpu_percent").value;
    if (!isnan(percent))
        g_string_append_printf(text,
                               " at no more than %.0f%% CPU, as happens in bursts or on a core that other "
                               "programs share",
                               percent);
    return blame(diagnosis, CAUSE_SERVER_QUEUES, "%s", text->str);
}

/* The sync technique is named only if there was another server to know of, and the moves that it did pass on
 * came back. */
static const char *explain_misses(const json_t *summary)
{
    const double missed = field_number(summary, "awareness.missed_share");
    const double asked_for = misses_asked_for(summary);
    if (field_at(summary, "engine"))
        return "the engine kept neighbours out of the pictures";
    if (json_array_size(field_at(summary, "faults")))
        return "a server was killed";
    if (verdict_read(summary).lost_share > LOST_SHARE_LIMIT)
        return "moves or their ACKs were lost, or came too late";
    if (results_have_snapshots(summary))
        return "--budget, --view-limit or the sync technique kept neighbours out of the pictures";
    if (asked_for > 0 && missed <= asked_for)
        return "--loss drops packets";
    if (json_array_size(field_at(summary, "servers")) < 2)
        return "moves were held up for longer than their neighbours stayed in range";
    if (!strcmp(field_string(summary, "scenario.sync", ""), "interest"))
        return "avatars outran the sync technique";
    return "the sync technique's view of other servers was out of date; try --sync interest or a shorter "
           "--sync-period";
}

/* CAUSE_MISSES and CAUSE_REQUIREMENT are symptoms, for diagnose() to look behind. */
static enum cause cause_of(const struct requirement *requirement, struct verdict verdict,
                           const json_t *summary)
{
    const bool all_complete =
        field_number(summary, "moves.complete") == field_number(summary, "moves.planned");
    if (isnan(verdict.worst.value) && (all_complete || !strstr(requirement->path, "_ms")))
        return CAUSE_UNMEASURED;
    if (limits_misses(requirement) || verdict.objection)
        return CAUSE_MISSES;
    if (g_str_has_prefix(requirement->path, "bots."))
        return CAUSE_BOTS;
    if (!requirement_caps_load(requirement))
        return CAUSE_REQUIREMENT;
    return strstr(requirement->path, "_percent")     ? CAUSE_SERVER_CPU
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
        const double usage = requirement_caps_load(requirement)
                                 ? fmax(verdict.worst.value * fmax(verdict.markup, 1) / requirement->limit, 0)
                                 : 0;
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
    const struct run_verdict verdict = verdict_read(summary);
    struct diagnosis diagnosis = {
        .missed_share = fmax(field_number(summary, "awareness.missed_share"), verdict.lost_share)};
    if (!verdict.valid) {
        blame_invalid(&diagnosis, verdict);
        return diagnosis;
    }
    blame_requirements(&diagnosis, required, summary);
    if (verdict.full_link && !verdict.overloaded) {
        const bool is_card = !strcmp(verdict.full_link, LIMIT_SERVER_BANDWIDTH);
        blame(&diagnosis, is_card ? CAUSE_SERVER_LINKS : CAUSE_CLIENT_LINKS,
              "%s was full, and dropped %s packets", is_card ? "a server's card" : "a client's link",
              readable(field_number(summary, is_card ? "drops.full_card" : "drops.full_link")).text);
        return diagnosis;
    }
    if (!diagnosis.cause && misses_too_many(required, summary))
        blame(&diagnosis, CAUSE_MISSES, "%s%% of deliveries were missed",
              readable(100 * diagnosis.missed_share).text);
    if (!diagnosis.cause && knows_too_few(required, summary))
        blame(&diagnosis, CAUSE_MISSES, "pictures had %s%% of the neighbours",
              readable(100 * field_number(summary, "view.known_share")).text);
    if ((diagnosis.cause != CAUSE_REQUIREMENT && diagnosis.cause != CAUSE_MISSES) || diagnosis.usage >= 1)
        return diagnosis;
    /* A latency or a miss is a symptom: look for what lies behind it. */
    g_autofree char *symptom = g_strdup(diagnosis.reason);
    if (blame_cpu(&diagnosis, summary) || blame_queues(&diagnosis, summary)) {
        g_autofree char *behind = g_strdup(diagnosis.reason);
        blame(&diagnosis, diagnosis.cause, "%s; %s", behind, symptom);
    } else if (diagnosis.cause == CAUSE_MISSES) {
        blame(&diagnosis, CAUSE_MISSES, "%s, with no sign of overload: %s", symptom, explain_misses(summary));
    }
    return diagnosis;
}
