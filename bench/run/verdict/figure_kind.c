#include "bench/run/verdict/figure_kind.h"

#include <glib.h>

#include "common/base/memory.h"

/* The first row that matches decides. A star stands for any text, such as "servers.s2", or for none. */
static const struct {
    const char *pattern;
    enum figure_kind kind;
} FIGURES[] = {
    {"*.samples", FIGURE_HONEST},
    {"*.never", FIGURE_HONEST},
    {"*.unanswered", FIGURE_HONEST},

    {"*asr_ms.*", FIGURE_LATENCY},
    {"*last_ack_ms.*", FIGURE_LATENCY},
    {"*response_ms.*", FIGURE_LATENCY},
    {"*hold_ms", FIGURE_LATENCY},
    {"hold.longest_ms", FIGURE_LATENCY},
    {"hold.auto_held", FIGURE_LATENCY},

    {"*view.delay_ms.*", FIGURE_LATENCY},
    {"*view.position_error.*", FIGURE_PICTURE},
    {"*view.weighted_error", FIGURE_PICTURE},
    {"*view.ghost_share", FIGURE_PICTURE},
    {"*view.discovery_ms.*", FIGURE_PICTURE},

    /* Losses. */
    {"*view.known_share", FIGURE_HONEST},
    {"*snapshots.skipped", FIGURE_HONEST},
    {"*snapshots.period_ms", FIGURE_HONEST},
    {"drops.*", FIGURE_HONEST},
    {"account.*", FIGURE_HONEST},
    {"*.shed", FIGURE_HONEST},
    {"*.kernel_drops", FIGURE_HONEST},
    {"*.unsent", FIGURE_HONEST},
    {"*.missed", FIGURE_HONEST},
    {"*.missed_share", FIGURE_HONEST},
    {"dropped_log_events", FIGURE_HONEST},
    /* What the main server decides and times, through which no move passes. */
    {"main.*", FIGURE_HONEST},
    {"faults.*", FIGURE_HONEST},
    {"handoff.*", FIGURE_HONEST},
    {"*avatars", FIGURE_HONEST},
    {"*.peak_owned", FIGURE_HONEST},
    {"load.servers_over_capacity", FIGURE_HONEST},
    {"*join_ms.*", FIGURE_HONEST}, /* a join that never ends ranks last */
    {"joins", FIGURE_HONEST},
    {"leaves", FIGURE_HONEST},
    {"migrations", FIGURE_HONEST},
    {"stand_ins", FIGURE_HONEST},
    /* What was offered, and on what. */
    {"*moves.*", FIGURE_HONEST},
    {"scenario.*", FIGURE_HONEST},
    {"window.*", FIGURE_HONEST},
    {"hosts.*", FIGURE_HONEST},
    {"dis.*", FIGURE_HONEST},
    {"*.seconds", FIGURE_HONEST},
    {"*.receive_buffer_bytes", FIGURE_HONEST},
    {"*.rss_bytes", FIGURE_HONEST},
    {"bots.processes", FIGURE_HONEST},
    {"bots.lateness_ms.*", FIGURE_HONEST},
    {"clock_error_ms", FIGURE_HONEST},
    /* The verdict itself. */
    {"valid", FIGURE_HONEST},
    {"simulated", FIGURE_HONEST},
    {"interrupted", FIGURE_HONEST},
    {"verdict.*", FIGURE_HONEST},

    {"*.cpu_*", FIGURE_WORK},
    {"*.busy_percent", FIGURE_WORK},
    {"*_per_s", FIGURE_WORK},
    {"*_per_period", FIGURE_WORK},
    {"*per_client.*", FIGURE_WORK},
    {"interserver.*", FIGURE_WORK},
    {"*deliveries", FIGURE_WORK},
    {"*acks", FIGURE_WORK},
};

enum figure_kind figure_kind(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
        if (g_pattern_match_simple(FIGURES[i].pattern, path))
            return FIGURES[i].kind;
    return FIGURE_FLATTERED;
}
