#include "bench/speed/peers/load.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "bench/support/process/process.h"

/* After the last move, open ones are given up once no ACK has come for this long. */
#define SILENCE SECOND
#define TIMER UINT32_MAX

struct cpu_sample {
    nanos time, relay, load;
};

bool load_init(struct load *load, const struct trial *trial, const struct load_calls *calls,
               struct error *error)
{
    *load = (struct load){
        .calls = calls,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .open = g_new0(struct open_move, (size_t)OPEN_ROUNDS * trial->avatars),
    };
    return load_watch(load, TIMER, load->timer, error) && workload_init(&load->workload, trial, error);
}

void load_clear(struct load *load)
{
    workload_clear(&load->workload);
    close(load->epoll);
    close(load->timer);
    g_free(load->open);
}

bool load_watch(struct load *load, uint32_t socket, int descriptor, struct error *error)
{
    struct epoll_event event = {EPOLLIN | EPOLLET, {.u32 = socket}};
    return !epoll_ctl(load->epoll, EPOLL_CTL_ADD, descriptor, &event) ||
           error_failed(error, "cannot watch a descriptor: %s", strerror(errno));
}

bool load_receive(struct load *load, int timeout_ms)
{
    struct epoll_event events[LONGEST_PASS];
    const int count = epoll_wait(load->epoll, events, load->calls->sockets_per_pass, timeout_ms);
    for (int i = 0; i < count; i++)
        if (events[i].data.u32 != TIMER)
            load->calls->receive(load, events[i].data.u32);
    if (load->calls->flush)
        load->calls->flush(load);
    return count < load->calls->sockets_per_pass;
}

static nanos planned_time(const struct load *load, struct move_id move)
{
    return move.round * MOVE_PERIOD + load->workload.schedule.bots.items[move.mover].phase;
}

/* No move is sent after the window. */
static bool is_measured(const struct load *load, struct move_id move)
{
    return planned_time(load, move) >= load->workload.window.start;
}

void load_take_move(struct load *load, struct move_id move, uint32_t recipients)
{
    if (is_measured(load, move))
        load->deliveries += recipients;
}

void load_take_acks(struct load *load, const uint8_t *bytes, size_t size)
{
    const nanos now = load->latest_ack = monotonic_now() - load->origin;
    struct ack_set set;
    for (size_t at = 0; at < size; at += sizeof set + set.count * sizeof(uint32_t)) {
        memcpy(&set, bytes + at, sizeof set);
        struct open_move *open = &load->open[move_slot(&load->workload, set.move)];
        if (open->round != set.move.round || !is_measured(load, set.move))
            continue;
        load->acks += set.count;
        open->missing_acks -= set.count;
        if (!open->missing_acks)
            histogram_add(&load->last_ack, now - planned_time(load, set.move));
    }
}

static void send_due_moves(struct load *load, nanos now)
{
    struct workload *workload = &load->workload;
    uint8_t bytes[MOVE_SIZE] = {0};
    struct step step;
    while (schedule_next(&workload->schedule, nanos_min(now, workload->window.end - 1), &step)) {
        const struct move_id move = {step.bot, step.sequence};
        const uint32_t recipients = workload_neighbours(workload, move.mover).count;
        load->open[move_slot(workload, move)] = (struct open_move){move.round, recipients};
        if (is_measured(load, move)) {
            load->moves++;
            load->alone += !recipients;
        }
        memcpy(bytes, &move, sizeof move);
        load->calls->send_move(load, workload_socket(workload, move.mover), bytes);
    }
}

static struct timespec time_of(const struct load *load, nanos time)
{
    return (struct timespec){(load->origin + time) / SECOND, (load->origin + time) % SECOND};
}

/* Does what is due, and returns the time of the next tick. */
static nanos take_tick(struct load *load, nanos now, nanos tick)
{
    send_due_moves(load, now);
    const nanos next = (now / tick + 1) * tick;
    if (load->calls->naps)
        return next;
    load_receive(load, 0);
    timerfd_settime(load->timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = time_of(load, next)},
                    NULL);
    return next;
}

static void await_input(struct load *load, nanos next_tick)
{
    const struct timespec wake = time_of(load, next_tick);
    if (load_receive(load, load->calls->naps ? 0 : -1) && load->calls->naps)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
}

static uint64_t open_moves(const struct load *load)
{
    return load->moves - load->alone - load->last_ack.count;
}

static double percentile_ms(const struct histogram *histogram, double share)
{
    nanos value;
    return histogram_percentile(histogram, share, &value) ? nanos_to_ms(value) : INFINITY;
}

static struct trial_result take_reading(struct load *load, struct cpu_sample first, struct cpu_sample last)
{
    const double elapsed = (double)(last.time - first.time);
    load->last_ack.endless = open_moves(load);
    return (struct trial_result){
        .moves = (double)load->moves,
        .complete = (double)(load->moves - open_moves(load)),
        .deliveries = (double)load->deliveries,
        .acks = (double)load->acks,
        .p50_ms = percentile_ms(&load->last_ack, 0.5),
        .p99_ms = percentile_ms(&load->last_ack, 0.99),
        .relay_cpu = 100 * (double)(last.relay - first.relay) / elapsed,
        .load_cpu = 100 * (double)(last.load - first.load) / elapsed,
    };
}

bool load_run(struct load *load, nanos tick, pid_t relay, struct trial_result *reading, struct error *error)
{
    const struct window window = load->workload.window;
    struct cpu_sample first = {0}, last = {0};
    load->origin = monotonic_now();
    for (nanos next_tick = 0; !load->failure; await_input(load, next_tick)) {
        const nanos now = monotonic_now() - load->origin;
        if (now < next_tick)
            continue;
        if (!process_may_go_on(error))
            return false;
        if (!first.time && now >= window.start)
            first = (struct cpu_sample){now, process_cpu_time(relay), process_cpu_time(0)};
        if (!last.time && now >= window.end)
            last = (struct cpu_sample){now, process_cpu_time(relay), process_cpu_time(0)};
        next_tick = take_tick(load, now, tick);
        if (last.time && (!open_moves(load) || now > nanos_max(last.time, load->latest_ack) + SILENCE))
            break;
    }
    if (process_has_ended(relay))
        return error_failed(error, "the relay ended during the trial");
    if (load->failure)
        return error_failed(error, "%s", load->failure);
    *reading = take_reading(load, first, last);
    return true;
}
