#include "bench/study/calibrate/probes.h"

#include <math.h>

#include "common/movement/resolve.h"

#define AOI 50.0
#define SNAPSHOT "replication=snapshot "

/* Kinds are mixed, so that a slow spell of the machine does not fall on one cost alone. Worlds of several
 * servers are light, since those may have to share two cores with the bots. So are those with no hold:
 * a busy server then fills its time with ever smaller passes, whatever they cost, which tells nothing. */
const struct probe_world PROBE_WORLDS[] = {
    {200, 10, 100, "hold=0", true},
    {1000, 30, 50, SNAPSHOT, true},
    {1500, 10, 100, "hold=30ms", true},
    {200, 8, 100, "hold=0 transport=tcp", true},
    {40000, 10, 200, "hold=20ms bots-per-socket=5000", true},
    {300, 10, 200, "hold=0 servers=3 sync=t1 alloc=random", true},
    {400, 300, 50, SNAPSHOT "budget=96kbit", true},
    {60, 3, 100, "hold=0"},
    {500, 20, 50, SNAPSHOT "transport=tcp", true},
    {300, 150, 200, "hold=20ms"},
    {1200, 40, 100, SNAPSHOT "servers=4 alloc=grid", true},
    {1000, 10, 400, "hold=0 bots-per-socket=100", true},
    {3000, 10, 100, SNAPSHOT},
    {800, 10, 100, "hold=30ms transport=tcp"},
    {150, 60, 200, "hold=0"},
    {8000, 30, 200, SNAPSHOT "bots-per-socket=1000"},
    {5000, 6, 400, "hold=40ms"},
    {12000, 15, 200, "hold=20ms bots-per-socket=3000 servers=2 alloc=random"},
    {100, 10, 50, SNAPSHOT},
    {700, 400, 50, SNAPSHOT},
    {2500, 200, 100, SNAPSHOT "budget=24kbit"},
    {800, 4, 100, "hold=0"},
    {1200, 800, 100, SNAPSHOT "budget=64kbit"},
    {10000, 120, 200, "hold=10ms bots-per-socket=2500"},
    {800, 15, 200, "hold=20ms servers=4 sync=t2 alloc=grid"},
    {1500, 100, 100, SNAPSHOT "movement=still"},
    {400, 10, 100, "hold=5ms move-bytes=300"},
    {2000, 100, 100, SNAPSHOT "priority=distance budget=32kbit"},
    {150, 10, 200, "hold=0 delay=20ms jitter=5ms"},
    {2000, 20, 200, SNAPSHOT "transport=tcp"},
    {100000, 4, 500, "hold=10ms bots-per-socket=12500"},
    {3000, 60, 100, SNAPSHOT "bots-per-socket=500 servers=2 alloc=random"},
    {2000, 5, 500, "hold=10ms transport=tcp"},
    {600, 40, 50, SNAPSHOT "delay=10ms..60ms priority=round-robin"},
    {600, 10, 500, "hold=0 servers=8 alloc=grid"},
    {5000, 60, 200, SNAPSHOT},
    {4000, 30, 100, "hold=10ms bots-per-socket=200 move-bytes=200"},
    {800, 30, 200, SNAPSHOT "servers=8 alloc=random"},
    {2000, 8, 1000, "hold=0"},
    {800, 20, 33, SNAPSHOT "move-period=200ms"},
};

const size_t PROBE_WORLD_COUNT = G_N_ELEMENTS(PROBE_WORLDS);

char *probe_options(const struct probe_world *world, unsigned slowdown)
{
    const double side = AOI * sqrt(G_PI * world->avatars / world->neighbours);
    const unsigned period = world->period_ms * slowdown;
    g_autofree char *snapshots =
        strstr(world->options, SNAPSHOT) ? g_strdup_printf("snapshot-period=%ums ", period) : g_strdup("");
    return g_strdup_printf("avatars=%u world=%.0f move-period=%ums %s%s", world->avatars, side, period,
                           snapshots, world->options);
}

struct scenario *probe_scenario(const char *options, struct error *error)
{
    /* Nothing is scored and little logged, which spares the bots and changes nothing for a server. */
    g_autofree char *all =
        g_strdup_printf("servers=1 aoi=%g movement=roam speed=5 sync=interest warmup=700ms "
                        "duration=1s score=0 log-resolution=10s %s",
                        AOI, options);
    g_auto(GStrv) settings = g_strsplit(g_strstrip(all), " ", -1);
    g_autoptr(scenario_draft) draft = draft_new();
    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        if (!draft_set(draft, pair[0], pair[1], error))
            return NULL;
    }
    return scenario_resolve(draft, error);
}
