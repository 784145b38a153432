#include "common/movement/resolve.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/limits.h"
#include "common/movement/audit.h"
#include "common/movement/patterns.h"
#include "common/movement/sampling.h"
#include "common/movement/station_set.h"
#include "common/movement/trace.h"
#include "common/scenario/inputs.h"
#include "common/scenario/saved.h"
#include "common/scenario/settings.h"
#include "common/scenario/sites.h"
#include "common/text/units.h"

#define USUAL_AOI 0.11 /* with which the movements' lengths were chosen */

/* What only the movement or the trace can tell. */
struct survey {
    struct bounds bounds;
    double mean_avatars;
};

static bool check_inputs(const struct scenario *scenario, struct error *error)
{
    g_autoptr(GArray) inputs = scenario_inputs(scenario);
    for (guint i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        struct stat status;
        if (stat(input->path, &status) || access(input->path, R_OK))
            return error_input(error, "cannot read the %s file %s: %s", input->role, input->path,
                               g_strerror(errno));
        if (!S_ISREG(status.st_mode))
            return error_input(error, "the %s file %s is a folder or a pipe; it must be an ordinary file",
                               input->role, input->path);
    }
    return true;
}

/* A class with a movement and no speed has the scenario's speed if that was given, or else the movement's. */
static bool resolve_class(struct avatar_class *class, const struct scenario *scenario, bool has_speed,
                          struct error *error)
{
    if (!(class->given & class_key_bit("movement")))
        return true;
    const struct dve_movement *movement = movement_find(class->values->movement, error);
    if (!movement)
        return error_context(error, "class %s", class->name);
    if (!(class->given & class_key_bit("speed")) && (!has_speed || scenario->speed == 0)) {
        class->values->speed = movement->speed * scenario->scale;
        class->given |= class_key_bit("speed");
    }
    return true;
}

/* The movements' lengths suit a world of about 1, and the larger ones that keep its radius. In other units,
 * such as metres, they keep their proportion to the radius, as far as the world has room. */
static double default_scale(const struct scenario *scenario)
{
    const double proportional = fmin(scenario->aoi / USUAL_AOI, scenario->world);
    if (scenario->aoi >= 1)
        return fmax(proportional, 1);
    return scenario->world < 0.1 ? fmax(proportional, SMALLEST_LENGTH) : 1;
}

/* The default radius is a length in a world of 1. In one of metres nobody would have a neighbour, and the run
 * would meet any limit on traffic. */
static bool check_radius(const struct scenario *scenario, const scenario_draft *draft, struct error *error)
{
    const struct setting *aoi = draft_setting(draft, "aoi");
    const bool is_chosen =
        aoi && !(draft->is_saved && scenario->aoi == USUAL_AOI && draft_overrules(draft, "world", aoi));
    const double others = (double)scenario->avatars - 1,
                 share = M_PI * pow(scenario->aoi / scenario->world, 2);
    if (is_chosen || scenario->world < 10 || others < 1 || others * share >= 0.1)
        return true;
    const double usual_neighbours = 15;
    const double suggested = scenario->world * sqrt(fmin(usual_neighbours / others, 1) / M_PI);
    const double step = pow(10, floor(log10(suggested)) - 1);
    return error_input(error,
                       "in a world of side %g, the default radius of %g leaves nearly every avatar without a "
                       "neighbour; pass --aoi, how far an avatar sees in the world's units, such as --aoi %g",
                       scenario->world, scenario->aoi, round(suggested / step) * step);
}

static bool survey_patterns(struct scenario *scenario, const scenario_draft *draft, struct survey *survey,
                            struct error *error)
{
    *survey = (struct survey){{{0, 0}, {scenario->world, scenario->world}}, scenario->avatars};
    if (!distribution_find(scenario->distribution, error))
        return draft_blame(draft, "distribution", error);
    const struct dve_movement *movement = movement_find(scenario->movement, error);
    if (!movement)
        return draft_blame(draft, "movement", error);
    if (!check_radius(scenario, draft, error))
        return false;
    /* A scenario that was saved without a scale ran at 1, and must repeat. */
    if (!draft_setting(draft, "scale") && (!draft->is_saved || draft_mentions(draft, "scale")))
        scenario->scale = default_scale(scenario);
    /* The saved speed of `still` must not freeze another movement that a flag asks for. */
    const struct setting *speed = draft_setting(draft, "speed");
    if (!speed || (scenario->speed == 0 && draft_overrules(draft, "movement", speed)))
        scenario->speed = movement->speed * scenario->scale;
    for (uint32_t i = 0; i < scenario->class_count; i++)
        if (!resolve_class(&scenario->classes[i], scenario, speed, error))
            return false;
    const struct setting *group = draft_setting(draft, "group");
    if (scenario->group > 1 && !scenario_has_movement(scenario, "roam")) {
        if (!draft_overrules(draft, "movement", group) && !draft_overrules(draft, "class", group))
            return error_input(error, "%s: only avatars that roam go in groups; add --movement roam",
                               group->origin);
        scenario->group = 1;
    }
    if (!scenario_has_movement(scenario, "stations"))
        return true;
    struct station_set *stations = station_set_load(scenario->stations, scenario->world, error);
    const bool is_sound = stations;
    station_set_free(stations);
    return is_sound;
}

static bool choose_window(struct scenario *scenario, const scenario_draft *draft, const struct trace *trace,
                          struct error *error)
{
    if (!draft_setting(draft, "trace-start"))
        scenario->trace_start = trace->first;
    else if (scenario->trace_start == TRACE_START_PEAK)
        scenario->trace_start = trace_attendance(trace, trace->first, trace->last).busiest;
    if (!draft_setting(draft, "warmup"))
        scenario->warmup = 0;
    if (draft_setting(draft, "duration"))
        return true;
    const nanos opening = scenario->trace_start + scenario->warmup;
    scenario->duration = trace->last - opening;
    if (scenario->duration >= MILLISECOND && scenario->duration <= LONGEST_RUN)
        return true;
    return error_input(error,
                       "%s ends at %s and measuring would begin at %s, which leaves %s; give --duration or "
                       "another --trace-start",
                       scenario->trace, units_time_text(trace->last).text, units_time_text(opening).text,
                       scenario->duration > LONGEST_RUN ? "more than a year" : "no time");
}

static bool measure_trace(struct scenario *scenario, const struct trace *trace, struct survey *survey,
                          struct error *error)
{
    const nanos opening = scenario->trace_start + scenario->warmup, last = opening + scenario->duration - 1;
    const size_t most = trace_attendance(trace, scenario->trace_start, last).most;
    if (!most)
        return error_input(error, "%s has nobody from %s to %s; it runs from %s to %s", scenario->trace,
                           units_time_text(scenario->trace_start).text, units_time_text(last + 1).text,
                           units_time_text(trace->first).text, units_time_text(trace->last).text);
    if (most > AVATAR_LIMIT)
        return error_input(error, "%s has %zu clients at once; the limit is %d", scenario->trace, most,
                           AVATAR_LIMIT);
    const double side =
        fmax(trace->bounds.max.x - trace->bounds.min.x, trace->bounds.max.y - trace->bounds.min.y);
    scenario->avatars = (uint32_t)most;
    scenario->world = side < SMALLEST_LENGTH ? 1 : fmin(side, COORDINATE_LIMIT);
    scenario->speed = fmin(trace->top_speed, COORDINATE_LIMIT);
    *survey = (struct survey){trace->bounds, trace_attendance(trace, opening, last).mean};
    return true;
}

static bool survey_trace(struct scenario *scenario, const scenario_draft *draft, struct survey *survey,
                         struct error *error)
{
    if (!draft_setting(draft, "aoi"))
        return error_input(
            error, "a trace needs --aoi, the radius of the area of interest in the trace's own units");
    struct trace *trace = trace_read(scenario->trace, NEVER, 0, error);
    const bool is_playable = trace && choose_window(scenario, draft, trace, error) &&
                             measure_trace(scenario, trace, survey, error);
    trace_free(trace);
    return is_playable;
}

static bool check_action(const struct scenario *scenario, const struct timed_action *action,
                         struct bounds world, bool may_be_late, struct error *error)
{
    const nanos end = scenario->warmup + scenario->duration;
    const struct point goal = action->crowd.centre;
    if (action->time > end && !may_be_late)
        return error_input(error, "this would never happen, since the run ends at %s",
                           units_time_text(end).text);
    if (action->action == ACTION_CROWD &&
        (goal.x < world.min.x || goal.x > world.max.x || goal.y < world.min.y || goal.y > world.max.y))
        return error_input(error, "the point is outside the world, which reaches from %g,%g to %g,%g",
                           world.min.x, world.min.y, world.max.x, world.max.y);
    return true;
}

static bool check_actions(const struct scenario *scenario, const scenario_draft *draft, struct bounds world,
                          struct error *error)
{
    /* Cutting a file's run short is no mistake, and such a run must be repeatable in turn. */
    const struct setting *at = draft_setting(draft, "at");
    const bool may_be_late =
        at && ((draft->is_saved && at->layer == LAYER_FILE) || draft_overrules(draft, "duration", at) ||
               draft_overrules(draft, "warmup", at));
    for (size_t i = 0; i < scenario->action_count; i++)
        if (!check_action(scenario, &scenario->actions[i], world, may_be_late, error))
            return timed_action_blame(&scenario->actions[i], error);
    return true;
}

/* What `autoscale` did in a saved run, it decides afresh in a repeat. Without it, they are events like
 * others. */
static void settle_automatic_actions(struct scenario *scenario)
{
    size_t kept = 0;
    for (size_t i = 0; i < scenario->action_count; i++)
        if (!scenario->actions[i].is_automatic || !scenario->autoscale.most)
            scenario->actions[kept++] = scenario->actions[i];
    scenario->action_count = kept;
}

struct scenario *scenario_resolve(const scenario_draft *draft, struct error *error)
{
    struct survey survey;
    struct scenario *scenario = scenario_assemble(draft, error);
    if (scenario)
        settle_automatic_actions(scenario);
    if (scenario && scenario_find_saved_inputs(scenario, draft, error) && check_inputs(scenario, error) &&
        (scenario->trace ? survey_trace : survey_patterns)(scenario, draft, &survey, error) &&
        scenario_complete(scenario, draft, error) && sites_load(scenario, error) &&
        check_actions(scenario, draft, survey.bounds, error) && movements_audit(scenario, error) &&
        (draft_setting(draft, "score") || sampling_choose_score(scenario, survey.mean_avatars, error)))
        return scenario;
    scenario_free(scenario);
    return NULL;
}
