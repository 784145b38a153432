#include "bench/study/capacity/steps.h"

#include <math.h>

#include "bench/study/capacity/diagnosis.h"
#include "common/base/limits.h"
#include "common/movement/resolve.h"
#include "common/scenario/inputs.h"
#include "common/scenario/network.h"
#include "common/scenario/settings.h"
#include "common/text/numbers.h"

/* Default ends of a search in which nothing is sure to give way. */
enum {
    UNGUIDED_GROWTH = 64,
    UNGUIDED_SERVERS = 64,
    FEWEST_AVATARS = 10, /* fewer may have no neighbours, and so no latency */
};

static bool check_resizable(const struct capacity_request *request, const struct scenario *given,
                            struct error *error)
{
    if (given->partition)
        return error_input(error, "a partition file fits only one size of world; use --alloc");
    if (!given->avatars)
        return error_input(error, "a search needs some avatars to start from");
    if (request->finds_servers)
        return true;
    if (given->trace)
        return error_input(error, "a trace has its own avatars; --find servers sizes a cluster for it");
    g_autoptr(GArray) inputs = scenario_inputs(given);
    for (guint i = 0; !request->same_world && i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        if (input->kind == INPUT_STATIONS || input->kind == INPUT_REGIONS)
            return error_input(error, "the %s file does not grow with the world; pass --same-world",
                               input->role);
    }
    return true;
}

static const struct requirement *find_requirement(const struct capacity_request *request, const char *pattern)
{
    for (size_t i = 0; i < request->required.count; i++)
        if (g_regex_match_simple(pattern, request->required.items[i].path, 0, 0))
            return &request->required.items[i];
    return NULL;
}

/* A move crosses a shared socket once, however many of its avatars get it. */
static bool check_sockets(const struct capacity_request *request, const struct scenario *given,
                          struct error *error)
{
    return steps_bots_per_socket(request, given) == 1 || !find_requirement(request, "client_bytes") ||
           error_input(error, "avatars that share a socket are sent far fewer bytes than players with their "
                              "own; to limit bytes to clients, leave out --bots-per-socket or add --sim");
}

uint32_t steps_bots_per_socket(const struct capacity_request *request, const struct scenario *given)
{
    const struct worst_case worst = network_worst_case(given);
    const bool packets_matter = given->work || worst.jitter || worst.loss > 0 || given->hold > 0 ||
                                worst.client_queue || given->sites || given->delay_spread ||
                                given->class_count;
    const bool only_counts =
        !find_requirement(request, "^(?!servers\\..*(deliveries_per_s|moves_per_s|avatars)$|load\\.)");
    /* With a machine file, a simulation stands for the live search. */
    return request->simulated && !given->machine && (packets_matter || !only_counts) ? 1
                                                                                     : given->bots_per_socket;
}

static uint32_t default_most(const struct capacity_request *request, const struct scenario *given)
{
    bool is_guided = request->simulated && given->machine;
    for (size_t i = 0; i < request->required.count; i++)
        is_guided |= requirement_caps_load(&request->required.items[i]);
    if (request->finds_servers)
        return MAX(given->servers,
                   MIN(given->avatars, is_guided && request->simulated ? SERVER_LIMIT : UNGUIDED_SERVERS));
    return is_guided || !request->simulated ? AVATAR_LIMIT
                                            : MIN(given->avatars * UNGUIDED_GROWTH, AVATAR_LIMIT);
}

bool steps_plan(const struct capacity_request *request, const struct scenario *given, struct search *search,
                struct error *error)
{
    if (request->finds_servers && given->autoscale.most)
        return error_input(error, "autoscale chooses the servers itself; pass --autoscale none");
    search->more_is_lighter = request->finds_servers;
    search->precision = request->precision;
    search->most = request->most ? request->most : MAX(default_most(request, given), request->least);
    search->least = request->least           ? request->least
                    : request->finds_servers ? 1
                                             : MIN(MIN(given->avatars, FEWEST_AVATARS), search->most);
    return search->least <= search->most
               ? check_resizable(request, given, error) && check_sockets(request, given, error)
               : error_input(error, "--min is above --max");
}

/* A saved scenario spells out defaults that followed its own size. */
static bool forget_saved(scenario_draft *draft, const char *name, struct error *error)
{
    const struct setting *setting = draft_setting(draft, name);
    return !draft->is_saved || !setting || setting->layer != LAYER_FILE ||
           draft_set(draft, name, "auto", error);
}

/* Each crowd gathers at the same place relative to the world's sides, and so stays inside a smaller one. */
static bool resize_world(scenario_draft *draft, const struct scenario *given, double side,
                         struct error *error)
{
    bool is_set =
        draft_set(draft, "world", number_text(side).text, error) && draft_set(draft, "at", "none", error);
    for (size_t i = 0; is_set && i < given->action_count; i++) {
        struct timed_action action = given->actions[i];
        action.crowd.centre = (struct point){action.crowd.centre.x / given->world * side,
                                             action.crowd.centre.y / given->world * side};
        g_autofree char *text = timed_action_to_text(&action);
        /* A saved scenario may have events beyond its end, which a flag may not. */
        is_set = action.time > scenario_window(given).end || draft_set(draft, "at", text, error);
    }
    return is_set;
}

struct scenario *steps_scenario(const struct capacity_request *request, const struct scenario *given,
                                uint32_t size, struct error *error)
{
    g_autoptr(scenario_draft) draft = draft_copy(request->draft);
    const bool keeps_world = request->finds_servers || request->same_world;
    const double side = given->world * sqrt((double)size / given->avatars);
    g_autofree char *count = g_strdup_printf("%u", size);
    const bool keeps_sockets = steps_bots_per_socket(request, given) == given->bots_per_socket;
    const bool is_set = draft_set(draft, request->finds_servers ? "servers" : "avatars", count, error) &&
                        (keeps_sockets || draft_set(draft, "bots-per-socket", "1", error)) &&
                        (keeps_world || resize_world(draft, given, side, error)) &&
                        forget_saved(draft, "capacity", error) && forget_saved(draft, "score", error);
    struct scenario *scenario = is_set ? scenario_resolve(draft, error) : NULL;
    if (!scenario || scenario->scale == given->scale)
        return scenario;
    /* The default scale can follow the world's side, but every step must move as the first does. */
    scenario_free(scenario);
    return draft_set(draft, "scale", number_text(given->scale).text, error) ? scenario_resolve(draft, error)
                                                                            : NULL;
}
