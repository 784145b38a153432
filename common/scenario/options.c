#include "common/scenario/options.h"

#include "common/base/limits.h"
#include "common/base/memory.h"
#include "common/text/suggest.h"

#define FIELD(member) offsetof(struct scenario, member)
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define HOUR (3600 * SECOND)

/* One row to a few lines reads better than the formatter's one field to a line. */
// clang-format off
const struct scenario_option SCENARIO_OPTIONS[] = {
    {"servers", "N", &COUNT_OPTION, FIELD(servers), "Region servers at the start",
     .fallback = "4", .min = 1, .max = SERVER_LIMIT},
    {"autoscale", "MIN..MAX", &SERVER_RANGE_OPTION, FIELD(autoscale), "Add and drain servers as the load asks; it changes the defaults of servers, capacity and alloc",
     .fallback = NULL},
    {"avatars", "N", &COUNT_OPTION, FIELD(avatars), "Avatars at once",
     .fallback = "400", .max = AVATAR_LIMIT, .replaced_by = "trace", .measured = true},
    {"capacity", "N[,N...]", &CAPACITY_OPTION, FIELD(capacity), "Recommended clients per server; in a list, the last is for the rest",
     .automatic = "1.25 x avatars / servers, rounded up"},
    {"duration", "TIME", &TIME_OPTION, FIELD(duration), "Length of the measured window",
     .fallback = "20s", .automatic = "20s, or the rest of the trace", .min = MILLISECOND, .max = LONGEST_RUN},
    {"warmup", "TIME", &TIME_OPTION, FIELD(warmup), "Time before the measured window",
     .fallback = "5s", .automatic = "5s more than the ramp, or 0 with a trace", .max = LONGEST_RUN},
    {"seed", "N", &SEED_OPTION, FIELD(seed), "Fixes movement, phases and the strategy's choices",
     .fallback = "1"},

    {"world", "SIDE", &NUMBER_OPTION, FIELD(world), "Side of the square world",
     .fallback = "1", .min = SMALLEST_LENGTH, .max = COORDINATE_LIMIT, .replaced_by = "trace", .measured = true},
    {"aoi", "RADIUS", &NUMBER_OPTION, FIELD(aoi), "Radius of the area of interest; required with a trace",
     .fallback = "0.11", .min = SMALLEST_LENGTH, .max = COORDINATE_LIMIT},
    {"scale", "FACTOR", &NUMBER_OPTION, FIELD(scale), "Multiplies the lengths and own speeds of the movements and clusters",
     .fallback = "1", .automatic = "1, or about aoi / 0.11 once aoi is 1 or more", .min = SMALLEST_LENGTH, .max = COORDINATE_LIMIT,
     .replaced_by = "trace"},
    {"distribution", "NAME", &NAME_OPTION, FIELD(distribution), "Where avatars start: uniform, skewed or clustered",
     .fallback = "uniform", .replaced_by = "trace"},
    {"movement", "NAME", &PLUGIN_OPTION, FIELD(movement), "roam, ccp, hpa, hpn, stations, still or a plug-in",
     .fallback = "ccp", .automatic = "ccp, or stations if a set is given", .replaced_by = "trace"},
    {"stations", "SET", &FILE_OPTION, FIELD(stations), "city, wells10, wells50 or a stations file",
     .fallback = "city", .choices = CHOICES("city", "wells10", "wells50"), .replaced_by = "trace"},
    {"speed", "SPEED", &NUMBER_OPTION, FIELD(speed), "World units per second",
     .fallback = "0.005", .automatic = "the movement's own", .max = COORDINATE_LIMIT,
     .replaced_by = "trace", .measured = true},
    {"group", "N", &COUNT_OPTION, FIELD(group), "Avatars that roam together",
     .fallback = "1", .min = 1, .max = AVATAR_LIMIT, .replaced_by = "trace"},
    {"lifetime", "TIME", &TIME_OPTION, FIELD(lifetime), "Mean stay before a new avatar replaces one; 0 for no churn",
     .fallback = "0", .max = LONGEST_RUN, .replaced_by = "trace"},
    {"ramp", "TIME", &TIME_OPTION, FIELD(ramp), "The first avatars join evenly over this time",
     .fallback = "0", .max = LONGEST_RUN, .replaced_by = "trace"},
    {"trace", "FILE", &FILE_OPTION, FIELD(trace), "A client state logfile to play instead",
     .fallback = NULL},
    {"trace-start", "TIME", &TRACE_START_OPTION, FIELD(trace_start), "The trace time that is run time 0, or peak",
     .automatic = "its first instant", .needs = "trace"},

    {"move-period", "TIME", &TIME_OPTION, FIELD(move_period), "Time between one avatar's moves",
     .fallback = "2s", .min = 100 * MICROSECOND, .max = 24 * HOUR},
    {"move-bytes", "SIZE", &BYTES_RANGE_OPTION, FIELD(move_bytes), "Game payload added to each move, or a range: 20..200",
     .fallback = "0", .max = MOVE_PAYLOAD_LIMIT, .spread_offset = FIELD(move_bytes_spread)},
    {"class", "CLASS", &CLASS_OPTION, FIELD(classes), "Avatars with values of their own: NAME share=30% KEY=VALUE...; repeatable",
     .fallback = NULL},
    {"work", "TIME", &TIME_OPTION, FIELD(work), "Server CPU time spent on each move and sync update taken in",
     .fallback = "0", .max = SECOND},
    {"logic", "FILE", &FILE_OPTION, FIELD(logic), "A plug-in that servers call for each move and period",
     .fallback = NULL},

    {"replication", "NAME", &CHOICE_OPTION, FIELD(replication), "How clients hear of neighbours: forward or snapshot",
     .fallback = "forward", .choices = CHOICES("forward", "snapshot")},
    {"snapshot-period", "TIME", &TIME_OPTION, FIELD(snapshot_period), "Time between one client's snapshots",
     .fallback = "50ms", .min = MILLISECOND, .max = 60 * SECOND},
    {"budget", "RATE", &RATE_OPTION, FIELD(budget), "Most that snapshots send one client, headers included: 256kbit",
     .fallback = NULL},
    {"priority", "NAME", &PLUGIN_OPTION, FIELD(priority), "What fills the budget: round-robin, distance, error or a plug-in",
     .fallback = "error"},
    {"precision", "LENGTH", &NUMBER_OPTION, FIELD(precision), "Step of a position in a snapshot",
     .automatic = "aoi / 10,000", .min = SMALLEST_LENGTH / 1e7, .max = COORDINATE_LIMIT},
    {"view-margin", "SHARE", &SHARE_OPTION, FIELD(view_margin), "How far beyond the radius a neighbour stays in a snapshot view",
     .fallback = "10%"},
    {"view-limit", "N", &OPTIONAL_COUNT_OPTION, FIELD(view_limit), "Snapshots hold only this many nearest neighbours",
     .fallback = NULL, .min = 1, .max = AVATAR_LIMIT},
    {"state-bytes", "SIZE", &BYTES_OPTION, FIELD(state_bytes), "An avatar's game state, sent in a snapshot on entering and when it changes",
     .fallback = "0", .max = MOVE_PAYLOAD_LIMIT},
    {"state-period", "TIME", &OPTIONAL_TIME_OPTION, FIELD(state_period), "Mean time between changes of that state",
     .fallback = NULL, .min = MILLISECOND, .max = 24 * HOUR},
    {"extrapolate", "on|off", &SWITCH_OPTION, FIELD(extrapolate), "Off: a picture holds each neighbour's last position",
     .fallback = "on"},

    {"sync", "NAME", &PLUGIN_OPTION, FIELD(sync), "Sync technique: t1, t2, interest or a plug-in",
     .fallback = "t2"},
    {"sync-period", "TIME", &TIME_OPTION, FIELD(sync_period), "T, the period of t1 and t2",
     .fallback = "5s", .min = MILLISECOND, .max = 24 * HOUR},
    {"tick", "TIME", &TICK_OPTION, FIELD(tick), "Tc, the step of t2's counters",
     .automatic = "0.75 x sync-period / maxtick", .min = 1, .max = 24 * HOUR},
    {"maxtick", "N", &COUNT_OPTION, FIELD(maxtick), "MAXTICK, the count above which t2 requests an update",
     .fallback = "5", .min = 1, .max = 10000},
    {"pacing", "NAME", &CHOICE_OPTION, FIELD(pacing), "When a period's sync work is done: burst or spread",
     .automatic = "the technique's own", .choices = CHOICES("auto", "burst", "spread")},

    {"alloc", "STRATEGY", &STRATEGY_OPTION, FIELD(alloc),
     "random, bisect, grid, regions:FILE, cellular, capped, medoid, metis, refine, kdtree, hilbert, "
     "voronoi, balance, nearest, multi:A+B or a plug-in",
     .fallback = "bisect", .replaced_by = "partition"},
    {"param", "NAME=VALUE", &PARAM_OPTION, FIELD(params), "A setting of the strategy, the sync technique or a plug-in; repeatable",
     .fallback = NULL},
    {"partition", "FILE", &FILE_OPTION, FIELD(partition), "An allocation logfile to follow instead",
     .fallback = NULL},

    {"transport", "NAME", &CHOICE_OPTION, FIELD(transport), "Client links: udp or tcp",
     .fallback = "udp", .choices = CHOICES("udp", "tcp")},
    {"hold", "TIME", &AUTO_TIME_OPTION, FIELD(hold), "How long servers hold records to fill datagrams; auto: only if saturated",
     .fallback = "auto", .max = SECOND},
    {"bots-per-socket", "N", &COUNT_OPTION, FIELD(bots_per_socket), "Avatars that share one socket",
     .fallback = "1", .min = 1, .max = AVATAR_LIMIT},
    {"receive-buffer", "SIZE", &BYTES_OPTION, FIELD(receive_buffer), "Asked for each server's datagram socket",
     .fallback = "4MiB", .min = 1, .max = 1 << 30},
    {"delay", "TIME", &TIME_RANGE_OPTION, FIELD(delay), "Emulated delay on client links, each way, or a range: 20ms..150ms",
     .fallback = "0", .max = 10 * SECOND, .spread_offset = FIELD(delay_spread)},
    {"jitter", "TIME", &TIME_OPTION, FIELD(jitter), "Emulated variation of that delay",
     .fallback = "0", .max = 10 * SECOND},
    {"loss", "SHARE", &SHARE_OPTION, FIELD(loss), "Emulated loss on client links, each way",
     .fallback = "0"},
    {"loss-burst", "N", &OPTIONAL_NUMBER_OPTION, FIELD(loss_burst), "Mean length of a run of lost packets",
     .fallback = NULL, .min = 1, .max = 1e6},
    {"bandwidth", "RATE", &RATE_OPTION, FIELD(bandwidth), "Emulated rate of a client's link, each way, headers included: 256kbit",
     .fallback = NULL},
    {"server-bandwidth", "RATE", &RATE_OPTION, FIELD(server_bandwidth), "Emulated rate at which a server's card sends: 1Gbit",
     .fallback = NULL},
    {"sites", "TABLE", &FILE_OPTION, FIELD(sites), "azure, or a file of round trips between sites in ms",
     .fallback = NULL, .choices = CHOICES("azure")},
    {"server-sites", "A,B,...", &TEXT_OPTION, FIELD(server_sites), "The site of s0, s1, ..., repeated as needed",
     .automatic = "the table's, in order", .needs = "sites"},
    {"site", "A,B,...", &TEXT_OPTION, FIELD(site), "The sites that avatars are dealt over",
     .automatic = "all of the table's", .needs = "sites"},
    {"server-delay", "TIME", &TIME_OPTION, FIELD(server_delay), "Emulated delay between servers, each way",
     .fallback = "0", .max = 10 * SECOND},

    {"log-resolution", "TIME", &AUTO_TIME_OPTION, FIELD(log_resolution), "Least time between a client's logged updates; 0 logs all; auto: 1s, or less while it moves fast",
     .fallback = "auto", .max = LONGEST_RUN},
    {"log-packets", "on|off", &SWITCH_OPTION, FIELD(log_packets), "Log each packet's whole life cycle",
     .fallback = "off"},
    {"score", "SHARE", &SHARE_OPTION, FIELD(score), "Share of the moves that are scored for awareness",
     .fallback = "1", .automatic = "all, up to about 25,000 moves and 2,500,000 deliveries"},

    {"at", "TIME:EVENT", &ACTION_OPTION, FIELD(actions), "kill:sN, add-server, drain:sN, crowd:X,Y or alloc:STRATEGY; repeatable",
     .fallback = NULL},

    {"dis-listen", "ADDR:PORT", &ADDRESS_OPTION, FIELD(dis_listen), "Start the DIS gateway on this address",
     .fallback = NULL},
    {"dis-send", "ADDR:PORT", &ADDRESS_OPTION, FIELD(dis_send), "Where the DIS gateway sends",
     .needs = "dis-listen"},
    {"dis-interface", "CARD", &NAME_OPTION, FIELD(dis_interface), "The network interface for DIS multicast, by name or address",
     .needs = "dis-listen"},
    {"dis-origin", "LAT,LON", &ORIGIN_OPTION, FIELD(dis_origin), "Where the world's (0, 0) is on Earth, in degrees",
     .needs = "dis-listen"},
    {"dis-exercise", "N", &COUNT_OPTION, FIELD(dis_exercise), "The only DIS exercise to take part in",
     .automatic = "0, for all", .max = 255, .needs = "dis-listen"},
    {"pin", "on|off", &SWITCH_OPTION, FIELD(pin), "Give each server a core of its own, and the bots the others",
     .fallback = "off"},
    {"machine", "FILE", &FILE_OPTION, FIELD(machine), "From dve calibrate: a simulation then predicts CPU on that hardware",
     .fallback = NULL},
};
// clang-format on

const size_t SCENARIO_OPTION_COUNT = COUNT_OF(SCENARIO_OPTIONS);

const struct scenario_option *option_find(const char *name, struct error *error)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name + strspn(name, "-")), "_ ", '-');
    return FIND_ROW(SCENARIO_OPTIONS, "option", dashed, error);
}

bool option_is_reset(const struct scenario_option *option, const char *text)
{
    if (option->automatic)
        return !g_ascii_strcasecmp(text, "auto");
    return !option->fallback && !g_ascii_strcasecmp(text, "none");
}

const char *option_default_text(const struct scenario_option *option)
{
    return option->automatic ? option->automatic : option->fallback;
}
