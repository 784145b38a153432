#include "bench/run/launch/launch.h"

#include <unistd.h>

#include "bench/run/check/check.h"
#include "bench/run/launch/daemons.h"
#include "bench/run/launch/engine.h"
#include "bench/run/launch/machine.h"
#include "bench/run/launch/prepare.h"
#include "bench/run/results/results.h"
#include "bench/support/interrupts/interrupts.h"
#include "bench/support/output/folder.h"
#include "common/base/descriptors.h"
#include "common/scenario/network.h"

#define EXIT_TIME (5 * SECOND) /* for the next of the daemons that were told to stop */
#define OVERDUE_TIME (30 * SECOND)

struct launch {
    const struct launch_request *request;
    struct settings settings;
    struct diagnostics diagnostics;
    struct scenario placed; /* what the placement goes by; it owns nothing */
    struct placement placement;
    struct agents agents;
    struct daemons daemons;
    char *folder;
    int folder_lock;
    bool folder_existed, observed;
};

static bool must_stop(const struct launch *launch)
{
    return launch->diagnostics.problems->len || interrupts_count();
}

/* The host does not have the address that it advertises, which is right only if something forwards it. */
static bool has_foreign_address(const struct launch *launch, unsigned host)
{
    const char *listen = launch->agents.links[host].listen;
    const bool is_chosen = host == launch->placement.main_host && *launch->settings.listen.host;
    return listen && !is_chosen && (!strcmp(listen, "0.0.0.0") || !strcmp(listen, "[::]"));
}

static void warn_of_foreign_addresses(struct launch *launch)
{
    for (unsigned i = 0; i < launch->agents.count; i++) {
        const struct link *link = &launch->agents.links[i];
        if (has_foreign_address(launch, i))
            diagnostics_say(&launch->diagnostics,
                            "host %s does not have the address %s; check its address= in the hosts file",
                            link->host->name, link->advertise);
    }
}

/* Turns the trouble that stopped a start into the error. */
static bool fail_start(const struct launch *launch, struct error *error)
{
    if (interrupts_count())
        error_set(error, STATUS_INTERRUPTED, "interrupted before the world started");
    else
        error_set(error, launch->daemons.failure ? launch->daemons.failure : STATUS_FAILED, "%s",
                  (const char *)launch->diagnostics.problems->pdata[0]);
    return false;
}

static void note_crowded_hosts(struct launch *launch)
{
    for (unsigned i = 0; i < launch->agents.count; i++) {
        const struct host *host = launch->agents.links[i].host;
        const struct share *share = &launch->placement.shares[i];
        const uint32_t threads = host->usable_cores;
        if (share->servers + share->bots > threads)
            diagnostics_note(
                &launch->diagnostics,
                "%s has more busy processes (%u for servers, %u for bots) than cores (%u), so under "
                "load they wait for each other",
                host->name, share->servers, share->bots, threads);
    }
}

static bool prepare(struct launch *launch, struct error *error)
{
    const struct launch_request *request = launch->request;
    if (!agents_await(&launch->agents, LINK_GREETED))
        return fail_start(launch, error);
    if (!placement_fit(&launch->placement, &launch->placed, (uint32_t)request->options->bots_processes,
                       error))
        return false;
    launch->folder_existed = request->out && g_file_test(request->out, G_FILE_TEST_EXISTS);
    launch->agents.folder = launch->folder = folder_create(request->out, "run", error);
    if (!launch->folder)
        return false;
    launch->folder_lock = results_begin_in_place(launch->folder);
    if (!settings_save_secret(&launch->settings, launch->folder, error) ||
        (request->options->driver && !engine_mark_run(request->options, launch->folder, error)) ||
        !prepare_hosts(&launch->agents, &launch->placement, request->scenario, &launch->settings, error))
        return false;
    note_crowded_hosts(launch);
    return agents_await(&launch->agents, LINK_READY) || fail_start(launch, error);
}

static char *server_addresses(const struct launch *launch)
{
    GString *list = g_string_new("");
    for (unsigned i = 0; i < launch->agents.count; i++) {
        const struct link *link = &launch->agents.links[i];
        if (launch->placement.shares[i].servers)
            g_string_append_printf(list, "%s%s on %s", list->len ? ", " : "", link->advertise,
                                   link->host->name);
    }
    return g_string_free(list, FALSE);
}

static bool refuse_late_start(const struct launch *launch, struct error *error)
{
    g_autofree char *missing = daemons_missing(&launch->daemons);
    g_autofree char *addresses = server_addresses(launch);
    const char *address = launch->daemons.main_address;
    if (!address)
        error_set(error, STATUS_FAILED, "%s is not listening", missing);
    else if (*missing)
        error_set(error, STATUS_FAILED, "%s did not reach the main server at %s", missing, address);
    else
        error_set(error, STATUS_FAILED,
                  "all reached the main server, but not every region server can be reached; "
                  "check firewalls and the addresses %s",
                  addresses);
    return error_context(error, "the world did not start within %g s (--start-timeout)",
                         nanos_to_seconds(launch->settings.start_timeout));
}

/* Daemons keep calling for a minute, which is too long to wait for an address that is most likely mistyped.
 */
static bool is_main_out_of_reach(const struct launch *launch, nanos waited)
{
    return waited > launch->settings.host_timeout && launch->daemons.main_address &&
           has_foreign_address(launch, launch->placement.main_host) && daemons_are_cut_off(&launch->daemons);
}

static bool start_world(struct launch *launch, struct error *error)
{
    const struct launch_request *request = launch->request;
    struct daemons *daemons = &launch->daemons;
    launch->observed = request->observer != NULL;
    if (launch->observed && request->observer->begin)
        request->observer->begin(request->observer, launch, &launch->agents.loop, launch->folder);
    const nanos begun = agents_time(&launch->agents);
    /* A driver's own daemon times it, and can say what it was waiting for. */
    const nanos timeout = launch->settings.start_timeout + (request->options->driver ? EXIT_TIME : 0);
    daemons_start_main(daemons, launch->settings.listen.port);
    for (bool all_started = false; !daemons->started; agents_step(&launch->agents)) {
        if (must_stop(launch))
            return fail_start(launch, error);
        const nanos waited = agents_time(&launch->agents) - begun;
        if (waited > timeout)
            return refuse_late_start(launch, error);
        if (is_main_out_of_reach(launch, waited))
            return error_failed(error,
                                "no other host reached the main server at %s within %g s (--host-timeout)",
                                daemons->main_address, nanos_to_seconds(launch->settings.host_timeout));
        if (!daemons->main_address || all_started)
            continue;
        if (request->options->listen || request->options->secret_file)
            diagnostics_say(&launch->diagnostics, "the main server is at %s", daemons->main_address);
        daemons_start_others(daemons, launch->settings.start_timeout);
        all_started = true;
    }
    return true;
}

static void show_progress(const struct launch *launch, nanos elapsed, bool stopped)
{
    const struct scenario *scenario = launch->request->scenario;
    const nanos length = scenario_window(scenario).end;
    const char *phase = elapsed < scenario->warmup ? "warming up" : "measuring";
    progress_update(launch->diagnostics.progress, MIN((double)elapsed / (double)length, 1),
                    stopped || elapsed >= length ? "stopping" : phase);
}

/* The longest that the main server takes to stop everybody, once told to. Emulated delays count twice: they
 * also put off run time 0, before which no run ends. */
static nanos drain_time(const struct scenario *scenario)
{
    return 2 * scenario_patience(scenario) - LEAST_PATIENCE;
}

/* Returns when the daemons have exited, or have had their time to. */
static void watch_world(struct launch *launch)
{
    const struct scenario *scenario = launch->request->scenario;
    struct daemons *daemons = &launch->daemons;
    const uint64_t zero = uv_hrtime();
    nanos deadline =
        agents_time(&launch->agents) + scenario_window(scenario).end + drain_time(scenario) + OVERDUE_TIME;
    bool stopped = false;
    for (; daemons_are_working(daemons) && interrupts_count() < INTERRUPTS_TO_HURRY;
         agents_step(&launch->agents)) {
        const nanos now = agents_time(&launch->agents), elapsed = (nanos)(uv_hrtime() - zero);
        if (!stopped && must_stop(launch)) {
            stopped = true;
            if (interrupts_count())
                diagnostics_say(&launch->diagnostics,
                                "stopping, and keeping what was measured; Ctrl-C again hurries");
            daemons_tell(daemons, "stop");
        }
        if (daemons->stopping)
            deadline = daemons->last_progress + EXIT_TIME;
        else if (stopped || daemons->ending)
            deadline = nanos_min(deadline, now + drain_time(scenario) + EXIT_TIME);
        if (now > deadline) {
            daemons_blame_hung(daemons);
            return;
        }
        show_progress(launch, elapsed, stopped);
        if (launch->observed && launch->request->observer->tick)
            launch->request->observer->tick(launch->request->observer, elapsed);
    }
}

static void run_world(struct launch *launch)
{
    launch->diagnostics.running = true;
    launch->diagnostics.progress = launch->request->quiet ? NULL : progress_new("running");
    watch_world(launch);
    g_clear_pointer(&launch->diagnostics.progress, progress_free);
}

static json_t *collect(struct launch *launch, struct error *error)
{
    return results_write_in_place(
        (struct results_request){
            .out = launch->folder,
            .scenario = launch->request->scenario,
            .problems = (const char *const *)launch->diagnostics.problems->pdata,
            .notes = (const char *const *)launch->diagnostics.notes->pdata,
            .interrupted = interrupts_count() > 0,
            .quiet = launch->request->quiet,
        },
        error);
}

/* Nothing was measured, and the same command should work next time. */
static void discard_folder(struct launch *launch)
{
    g_autofree char *parts = g_build_filename(launch->folder, RUN_PARTS, NULL);
    tree_remove(parts);
    if (!launch->folder_existed)
        rmdir(launch->folder);
    g_clear_pointer(&launch->folder, g_free);
}

static json_t *run_on_hosts(struct launch *launch, struct error *error)
{
    const struct launch_request *request = launch->request;
    launch->agents = (struct agents){.launcher = launch->settings.launcher,
                                     .options = request->options,
                                     .diagnostics = &launch->diagnostics,
                                     .patience = launch->settings.host_timeout};
    launch->daemons = (struct daemons){.agents = &launch->agents,
                                       .placement = &launch->placement,
                                       .scenario = request->scenario,
                                       .observer = request->observer};
    agents_open(&launch->agents, launch->settings.hosts);
    daemons_open(&launch->daemons);
    const bool started = prepare(launch, error) && start_world(launch, error);
    if (started)
        run_world(launch);
    else if (error->status == STATUS_FAILED)
        warn_of_foreign_addresses(launch);
    /* A driver that fails gives an invalid run, however early it does so. */
    const bool is_kept = started || (request->options->driver && launch->daemons.main_address &&
                                     launch->daemons.failure == STATUS_FAILED && !interrupts_count());
    agents_finish(&launch->agents, !started);
    if (started)
        daemons_judge_exits(&launch->daemons);
    if (launch->observed && request->observer->end)
        request->observer->end(request->observer);
    agents_close(&launch->agents);
    daemons_close(&launch->daemons);
    if (!is_kept && launch->folder)
        discard_folder(launch);
    return is_kept ? collect(launch, error) : NULL;
}

static bool plan(struct launch *launch, struct error *error)
{
    const struct launch_request *request = launch->request;
    launch->placed = request->options->driver ? engine_placed_scenario(request->options, request->scenario)
                                              : *request->scenario;
    return settings_read(&launch->settings, request->options, error) &&
           engine_check(request->options, request->scenario, launch->settings.launcher->remote, error) &&
           scenario_check(request->scenario, error) &&
           placement_deal(&launch->placement, launch->settings.hosts, &launch->placed, error);
}

bool launch_check(const struct scenario *scenario, const struct launch_options *options, struct error *error)
{
    struct launch launch = {.request = &(struct launch_request){scenario, options}};
    const bool sound = plan(&launch, error);
    placement_clear(&launch.placement);
    settings_clear(&launch.settings);
    return sound;
}

bool launch_run(const struct launch_request *request, struct run_outcome *outcome, struct error *error)
{
    struct launch launch = {.request = request, .folder_lock = -1};
    *outcome = (struct run_outcome){0};
    interrupts_catch();
    descriptors_raise_limit();
    diagnostics_open(&launch.diagnostics, request->quiet);
    if (plan(&launch, error))
        outcome->summary = run_on_hosts(&launch, error);
    outcome->folder = launch.folder;
    if (launch.folder_lock >= 0)
        close(launch.folder_lock);
    placement_clear(&launch.placement);
    settings_clear(&launch.settings);
    diagnostics_close(&launch.diagnostics);
    interrupts_release();
    outcome->interrupted = interrupts_count() > 0;
    return outcome->summary != NULL;
}

bool launch_act(struct launch *launch, const char *action)
{
    if (!launch->daemons.started || launch->daemons.stopping || launch->agents.finishing ||
        strpbrk(action, "\r\n") || !g_utf8_validate(action, -1, NULL))
        return false;
    g_autofree char *command = g_strconcat("at ", action, NULL);
    daemons_tell(&launch->daemons, command);
    return true;
}
