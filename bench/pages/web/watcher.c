#include "bench/pages/report/html.h"
#include "bench/pages/report/report.h"
#include "bench/pages/web/state.h"
#include "common/alloc/allocator.h"
#include "common/base/memory.h"
#include "common/movement/population.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define PAGE_LIFE (200 * MILLISECOND)
#define BROWSER_SILENCE (5 * SECOND) /* of run time, after which nobody is thought to be looking */
#define FAREWELL (1500 * MILLISECOND)

GOptionGroup *watch_options_group(struct watch_options *options, bool simulated)
{
    const GOptionEntry entries[] = {
        {"watch", 0, 0, G_OPTION_ARG_NONE, &options->watch,
         "Serve a live page with controls, and /metrics, on loopback", NULL},
        {"watch-port", 0, 0, G_OPTION_ARG_STRING, &options->port,
         "Its port (default: any free one); implies --watch", "N"},
        {"watch-speed", 0, simulated ? 0 : G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &options->speed,
         "Simulated seconds for each real one (default: 1); implies --watch", "N"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionGroup *group =
        g_option_group_new("watch", "Watching:", "Show the options for watching", NULL, NULL);
    g_option_group_add_entries(group, entries);
    return group;
}

static char *get(struct http_site *site, enum resource resource)
{
    struct watcher *watcher = CONTAINER_OF(site, struct watcher, site);
    if (resource == RESOURCE_METRICS)
        return monitor_metrics(watcher->monitor);
    watcher->last_asked = nanos_max(watcher->monitor->time, 0);
    if (watcher_now() >= watcher->page_expiry) {
        page_clear(&watcher->page);
        monitor_page(watcher->monitor, &watcher->page);
        watcher->page_expiry = watcher_now() + PAGE_LIFE;
    }
    return resource == RESOURCE_PAGE ? html_of_page(watcher->page.document)
                                     : json_of_page(watcher->page.document);
}

/* The page may name no file: a plug-in is code, and would run with the user's rights. */
static bool check_strategy(const struct scenario *scenario, const char *name, struct error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (size_t i = 0; allocator_plain_name(i); i++)
        g_ptr_array_add(names, (char *)allocator_plain_name(i));
    if (!g_strv_contains((const char *const *)names->pdata, name))
        return error_unknown(error, "built-in strategy", name, (const char *const *)names->pdata);
    struct allocator *trial = allocator_new(
        &(struct allocator_settings){.strategy = name, .params = scenario->params, .radius = scenario->aoi},
        error);
    const bool is_sound = trial && allocator_check_sites(trial, scenario->sites, error);
    allocator_free(trial);
    return is_sound;
}

/* An action must not spoil one that the scenario has yet to take. Of the present the main server is the
 * judge, since it also knows the servers that were started by hand. */
static bool check_later_actions(const struct monitor *monitor, struct timed_action action,
                                struct error *error)
{
    action.time = nanos_max(monitor->time, 0);
    struct scenario *scenario = scenario_copy(monitor->scenario);
    scenario_add_action(scenario, &action);
    const bool all_fit = scenario_check_server_actions(scenario, error);
    while (scenario->actions[scenario->action_count - 1].time > action.time)
        scenario->action_count--;
    struct error left_to_main;
    const bool fits_so_far = scenario_check_server_actions(scenario, &left_to_main);
    scenario_free(scenario);
    return all_fit || !fits_so_far || error_context(error, "that would spoil a later event");
}

static bool act(struct http_site *site, const char *text, struct error *error)
{
    struct watcher *watcher = CONTAINER_OF(site, struct watcher, site);
    g_autofree char *timed = g_strconcat("0:", text, NULL);
    struct timed_action action;
    if (!timed_action_parse(timed, &action, error) ||
        (action.action == ACTION_ALLOC &&
         !check_strategy(watcher->monitor->scenario, action.strategy, error)) ||
        !check_later_actions(watcher->monitor, action, error))
        return false;
    /* A scenario with a crowd outside the world would be refused. */
    action.crowd.centre.x = CLAMP(action.crowd.centre.x, watcher->world.min.x, watcher->world.max.x);
    action.crowd.centre.y = CLAMP(action.crowd.centre.y, watcher->world.min.y, watcher->world.max.y);
    if (!watcher->act)
        return error_input(error, "the world is not running");
    watcher->act(watcher, &action);
    return true;
}

bool watcher_open(const struct watch_options *options, const struct scenario *scenario, bool simulated,
                  struct watcher **watcher, struct error *error)
{
    *watcher = NULL;
    uint64_t port = 0;
    double speed = 1;
    if (!options->watch && !options->port && !options->speed)
        return true;
    if (options->speed && !simulated)
        return error_input(error, "--watch-speed is for `dve sim`; a live run keeps real time");
    if (options->port && !units_parse_count(options->port, 0, UINT16_MAX, &port, error))
        return error_context(error, "--watch-port");
    if (options->speed && !units_parse_number(options->speed, 0.05, 1000, &speed, error))
        return error_context(error, "--watch-speed");
    struct population *population = population_new(scenario, error);
    if (!population)
        return false;
    const struct bounds world = population_bounds(population);
    population_free(population);
    g_autofree struct watcher *made = g_new(struct watcher, 1);
    *made = (struct watcher){
        .site = {get, act}, .world = world, .last_asked = INT64_MIN, .simulated.speed = speed};
    made->http = http_open((uint16_t)port, &made->site, error);
    if (!made->http)
        return false;
    made->monitor = monitor_new(scenario, simulated);
    *watcher = g_steal_pointer(&made);
    return true;
}

void watcher_announce(const struct watcher *watcher)
{
    fprintf(stderr, "dve: watch at %s\n", http_address(watcher->http));
}

static void hand_over_report(struct watcher *watcher, const char *folder)
{
    struct error told_already;
    page_clear(&watcher->page);
    watcher->page_expiry = NEVER;
    if (!report_build(folder, &watcher->page, &told_already))
        return;
    for (const nanos end = watcher_now() + FAREWELL; watcher_now() < end;)
        http_serve(watcher->http, end - watcher_now());
}

void watcher_close(struct watcher *watcher, const char *finished_folder)
{
    if (!watcher)
        return;
    const nanos silence = (nanos)(fmax(watcher->simulated.speed, 1) * BROWSER_SILENCE);
    if (finished_folder && watcher->last_asked > watcher->monitor->time - silence)
        hand_over_report(watcher, finished_folder);
    http_close(watcher->http);
    monitor_free(watcher->monitor);
    page_clear(&watcher->page);
    g_free(watcher);
}
