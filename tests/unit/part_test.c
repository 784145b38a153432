#include "tests/support/testing.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/part/backlog.h"
#include "common/part/part.h"
#include "common/part/reader.h"

static struct error error;

/* Checks that records come back as write_numbered() gave them, from the first on. */
struct checker {
    struct journal journal;
    uint32_t events, deliveries;
};

static void write_numbered(struct part *part, uint32_t number)
{
    struct journal *journal = part_journal(part);
    journal->event(journal, &(struct event){.time = number,
                                            .type = EVENT_CLIENT_CREATE,
                                            .client = number,
                                            .position = {number + 0.25, 1234.5}});
    journal->delivery(journal, (struct delivery){number, 7, ~number});
}

static void check_event(struct journal *journal, const struct event *event)
{
    const uint32_t number = ((struct checker *)journal)->events++;
    assert_true(event->time == number && event->client == number && event->position.x == number + 0.25 &&
                event->position.y == 1234.5);
}

static void check_delivery(struct journal *journal, struct delivery delivery)
{
    const uint32_t number = ((struct checker *)journal)->deliveries++;
    assert_true(delivery.mover == number && delivery.sequence == 7 && delivery.recipient == ~number);
}

static struct saved_part *read_back(const char *folder, struct checker *checker)
{
    *checker = (struct checker){.journal = {check_event, check_delivery}};
    struct saved_part *saved = saved_part_read(folder, &error);
    if (!saved || !saved_part_read_log(saved, LOGFILE_STATE, &checker->journal, &error) ||
        !saved_part_read_deliveries(saved, &checker->journal, &error))
        fail_msg("%s", error.message);
    return saved;
}

static void a_burst_of_a_million_records_is_kept(void **state)
{
    (void)state;
    struct part *part = part_open(scratch_path("burst"), PART_LIVE, &error);
    for (uint32_t i = 0; i < 1000000; i++)
        write_numbered(part, i);
    assert_true(part_close(part, NULL, &error));
    struct checker checker;
    saved_part_free(read_back(scratch_path("burst"), &checker));
    assert_int_equal(checker.events, 1000000);
    assert_int_equal(checker.deliveries, 1000000);
}

/* Of a release with one gauge, and two counters of which the first has since gone. */
static void columns_are_found_by_name(void **state)
{
    (void)state;
    assert_int_equal(mkdir(scratch_path("older"), 0700), 0);
    scratch_file("older/" PART_ORIGIN, "{\"format\": 1, \"version\": \"0.0.1\", \"host\": \"h\", "
                                       "\"columns\": \"gauges: avatars; counters: gone kernel_drops\"}");
    scratch_file("older/" PART_SAMPLES, "\x85\x08\x15\x09\x16\x0a\x17\x0b\x18\x0c\x19");
    struct sample expected = {0};
    expected.gauges[GAUGE_AVATARS] = 0x15;
    expected.total[COUNT_KERNEL_DROPS] = 0x17;
    expected.measured[COUNT_KERNEL_DROPS] = 0x19;
    struct checker checker;
    struct saved_part *saved = read_back(scratch_path("older"), &checker);
    assert_memory_equal(&saved->final, &expected, sizeof expected);
    saved_part_free(saved);
    scratch_file("older/" PART_SAMPLES, "\x81\x0d\x01");
    assert_null(saved_part_read(scratch_path("older"), &error));
}

/* A timing with one sample. */
#define TIMING(name, value) \
    "{" name "\"endless\": 0, \"min\": " #value ", \"max\": " #value ", \"sum\": " #value \
    ", \"buckets\": [" #value ", 1]}"

static void timings_are_found_by_name_or_by_their_first_order(void **state)
{
    (void)state;
    static const struct {
        const char *list;
        nanos send_lateness, replica_age, handoff;
    } CASES[] = {
        {TIMING("", 1) "," TIMING("", 2) "," TIMING("", 3), 1, 2, 3},
        {TIMING("\"name\": \"handoff\",", 4) "," TIMING("\"name\": \"gone\",", 5), 0, 0, 4},
        {TIMING("\"name\": \"replica_age\",", 6) "," TIMING("\"name\": \"send_lateness\",", 7), 7, 6, 0},
    };
    assert_int_equal(mkdir(scratch_path("timed"), 0700), 0);
    scratch_file("timed/" PART_ORIGIN, "{\"format\": 1, \"version\": \"0.0.1\", \"host\": \"h\", "
                                       "\"columns\": \"gauges: avatars; counters: acks\"}");
    scratch_file("timed/" PART_SAMPLES, "");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        scratch_file(
            "timed/" PART_REPORT,
            text_printf(
                "{\"started\": true, \"stopped_early\": false, \"servers_seen\": 0, \"bots_seen\": 0,"
                "\"asr_mean\": {\"sum\": 0, \"avatars\": 0}, \"columns\": [0,0,0,0,0,0,0,0,0,0,0],"
                "\"round_trips\": [], \"faults\": [], \"actions\": [], \"problems\": [], \"timings\": [%s]}",
                CASES[i].list));
        struct saved_part *saved = saved_part_read(scratch_path("timed"), &error);
        assert_true(saved && saved->reported);
        const struct histogram *timings = saved->measures.timings;
        assert_int_equal(timings[TIMING_SEND_LATENESS].max, CASES[i].send_lateness);
        assert_int_equal(timings[TIMING_REPLICA_AGE].max, CASES[i].replica_age);
        assert_int_equal(timings[TIMING_HANDOFF].max, CASES[i].handoff);
        assert_int_equal(timings[TIMING_HANDOFF].count, CASES[i].handoff != 0);
        saved_part_free(saved);
    }
}

static void a_quiet_part_reaches_the_disk_while_open(void **state)
{
    (void)state;
    static struct measures measures = {.role = ROLE_SERVER, .id = 3};
    struct part *part = part_open(scratch_path("quiet"), PART_LIVE, &error);
    write_numbered(part, 0);
    part_sample(part, &measures, 0);
    for (bool complete = false; !complete; g_usleep(20000)) {
        struct checker checker;
        struct saved_part *saved = read_back(scratch_path("quiet"), &checker);
        complete = checker.events && checker.deliveries && saved->sample_count;
        assert_true(!complete || (saved->final.id == 3 && saved->final.usage.cpu > 0 &&
                                  saved->final.usage.rss_bytes > 1 << 20));
        saved_part_free(saved);
    }
    assert_true(part_close(part, NULL, &error));
}

static void the_final_report_reads_back(void **state)
{
    (void)state;
    static struct measures measures = {
        .role = ROLE_BOTS, .id = 2, .run = UINT64_MAX - 1, .started = true, .bots_seen = 4};
    measures.counters.measured[COUNT_ACKS] = (uint64_t)1 << 60;
    measures.asr_mean = (struct asr_mean){0.1, 3};
    struct round_trips *trips = measures_round_trips(&measures, UINT32_MAX);
    trips->last_ack.endless = 5;
    for (nanos value = 3; value < SECOND; value *= 3)
        histogram_add(&trips->asr, value);
    for (int timing = 0; timing < TIMING_KINDS; timing++)
        histogram_add(&measures.timings[timing], SECOND + timing);
    ARRAY_PUSH(measures.faults) = (struct fault){1, 20, true, 5, 6, NEVER};
    measures_add_problem(&measures, PROBLEM_CUT_LINK, "a path that is not UTF-8: \xff");
    assert_true(part_close(part_open(scratch_path("final"), PART_SIMULATED, &error), &measures, &error));

    struct saved_part *saved = saved_part_read(scratch_path("final"), &error);
    const struct sample expected = sample_of(&measures, 0, (struct usage){0});
    assert_true(saved->reported && saved->simulated && saved->measures.started && !saved->failure);
    assert_memory_equal(saved->final.columns, expected.columns, sizeof expected.columns);
    assert_memory_equal(saved->measures.timings, measures.timings, sizeof measures.timings);
    assert_memory_equal(saved->measures.round_trips.items[0], trips, sizeof *trips);
    assert_true(saved->measures.asr_mean.sum == 0.1 && saved->measures.faults.items[0].recovered == NEVER);
    assert_contains(saved->measures.problems.items[0].text, "not UTF-8");
    assert_int_equal(saved->measures.problems.items[0].cause, PROBLEM_CUT_LINK);
    saved_part_free(saved);
    measures_clear(&measures);
}

static void files_cut_at_any_byte_read(void **state)
{
    (void)state;
    static struct measures measures = {.role = ROLE_SERVER};
    struct part *part = part_open(scratch_path("cut"), PART_SIMULATED, &error);
    for (uint32_t i = 0; i < 6; i++) {
        write_numbered(part, i);
        measures.counters.total[COUNT_ACKS] = i * 100000;
        measures.gauges[GAUGE_AVATARS] = i % 2 * 300;
        part_sample(part, &measures, i * SAMPLE_INTERVAL);
    }
    assert_true(part_close(part, NULL, &error));
    static const char *const NAMES[] = {"cut/state.log", "cut/samples.msgpack", "cut/deliveries.bin"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        g_autofree char *bytes = NULL;
        gsize size = 0;
        assert_true(g_file_get_contents(scratch_path(NAMES[i]), &bytes, &size, NULL));
        while (size--) {
            assert_int_equal(truncate(scratch_path(NAMES[i]), (off_t)size), 0);
            struct checker checker;
            struct saved_part *saved = read_back(scratch_path("cut"), &checker);
            const uint64_t last = MAX(saved->sample_count, 1) - 1;
            assert_int_equal(saved->final.total[COUNT_ACKS], last * 100000);
            assert_int_equal(saved->final.gauges[GAUGE_AVATARS], last % 2 * 300);
            saved_part_free(saved);
        }
    }
}

static void a_killed_process_leaves_a_readable_part(void **state)
{
    (void)state;
    const char *folder = scratch_path("killed"), *log = scratch_path("killed/state.log");
    const pid_t child = fork();
    if (!child) {
        struct part *part = part_open(folder, PART_LIVE, &error);
        struct stat written = {0};
        for (uint32_t i = 0; stat(log, &written) || written.st_size < 100000; i++)
            write_numbered(part, i);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    struct checker checker;
    struct saved_part *saved = read_back(folder, &checker);
    assert_true(!saved->reported && checker.events > 1000);
    saved_part_free(saved);
}

static void a_failed_write_makes_the_part_unsound(void **state)
{
    (void)state;
    static struct measures measures;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    for (enum part_mode mode = PART_LIVE; mode <= PART_SIMULATED; mode++) {
        const char *folder = scratch_path(text_printf("full%d", mode));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, before.rlim_max});
        struct part *part = part_open(folder, mode, &error);
        for (uint32_t i = 0; i < 10000; i++)
            write_numbered(part, i);
        while (part_is_sound(part, &error))
            g_usleep(10000);
        const bool closed = part_close(part, &measures, &error);
        setrlimit(RLIMIT_FSIZE, &before);
        assert_false(closed);
        struct checker checker;
        struct saved_part *saved = read_back(folder, &checker);
        assert_contains(saved->failure, "File too large");
        saved_part_free(saved);
    }
}

static void a_full_backlog_refuses_and_recovers(void **state)
{
    (void)state;
    struct backlog backlog;
    backlog_init(&backlog, 200000);
    uint64_t pushed = 0, taken = 0;
    for (int round = 0; round < 3; round++) {
        while (backlog_push(&backlog, &pushed, sizeof pushed))
            pushed++;
        assert_in_range((pushed - taken) * sizeof pushed, 150000, 270000);
        const void *records = NULL;
        for (size_t size = 0; (size = backlog_take(&backlog, &records));)
            for (size_t i = 0; i < size / sizeof taken; i++)
                assert_int_equal(((const uint64_t *)records)[i], taken++);
        assert_int_equal(taken, pushed);
    }
    backlog_clear(&backlog);
}

static void a_folder_in_use_is_refused(void **state)
{
    (void)state;
    const char *log = scratch_file("state.log", "mine");
    assert_null(part_open(scratch_path("."), PART_LIVE, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_string_equal(file_text(log), "mine");
    assert_true(part_close(part_open(scratch_path("twice"), PART_LIVE, &error), NULL, &error));
    assert_null(part_open(scratch_path("twice"), PART_LIVE, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_process_leaves_a_readable_part),
        cmocka_unit_test(a_burst_of_a_million_records_is_kept),
        cmocka_unit_test(columns_are_found_by_name),
        cmocka_unit_test(timings_are_found_by_name_or_by_their_first_order),
        cmocka_unit_test(a_quiet_part_reaches_the_disk_while_open),
        cmocka_unit_test(the_final_report_reads_back),
        cmocka_unit_test(files_cut_at_any_byte_read),
        cmocka_unit_test(a_failed_write_makes_the_part_unsound),
        cmocka_unit_test(a_full_backlog_refuses_and_recovers),
        cmocka_unit_test(a_folder_in_use_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
