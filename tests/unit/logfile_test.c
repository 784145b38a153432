/* Numbers, lines, and the logfile reader and writer. */
#include <float.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench/offline/eval/source.h"
#include "common/base/rng.h"
#include "common/log/writer.h"
#include "common/text/numbers.h"
#include "tests/support/random_log.h"
#include "tests/support/testing.h"

static double draw_double(struct rng *rng)
{
    const double scale = pow(10, (double)rng_below(rng, 30) - 12);
    switch (rng_below(rng, 5)) {
    case 0:
        return ldexp(rng_normal(rng), (int)rng_below(rng, 2000) - 1070);
    case 1:
        return (double)rng_below(rng, 100000) / scale;
    case 2:
        return (float)(rng_normal(rng) * scale);
    case 3: /* at and beside a power of two, where the spacing changes */
        return ldexp(1 + DBL_EPSILON * ((double)rng_below(rng, 5) - 2) / 2, (int)rng_below(rng, 100) - 40);
    default:
        return rng_normal(rng) * scale;
    }
}

static int significant_digits(const char *text)
{
    int count = 0, kept = 0;
    for (; *text && *text != 'e'; text++)
        if (g_ascii_isdigit(*text) && (count || *text != '0')) {
            count++;
            kept = *text == '0' ? kept : count;
        }
    return kept;
}

static void assert_reads_like_strtod(const char *text)
{
    double value;
    const double expected = strtod(text, NULL);
    if (!number_parse(text, &value) || value != expected || !signbit(value) != !signbit(expected))
        fail_msg("'%s' was not read as %.17g", text, expected);
}

static void doubles_are_written_short_and_read_back_exactly(void **state)
{
    (void)state;
    struct rng rng = {1};
    for (int i = 0; i < 100000; i++) {
        const double value = draw_double(&rng);
        const struct number_text written = number_text(value);
        if (strtod(written.text, NULL) != value)
            fail_msg("%.17g was written as %s", value, written.text);
        assert_reads_like_strtod(written.text);
        char shorter[512];
        const int digits = significant_digits(written.text);
        snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
        if (digits > 1 && fabs(value) >= DBL_MIN && strtod(shorter, NULL) == value)
            fail_msg("%s could have been %s", written.text, shorter);
    }
    assert_string_equal(number_text(0.11).text, "0.11");
    assert_string_equal(number_text(-1200).text, "-1200");
    assert_string_equal(number_text(0).text, "0");
}

static void doubles_are_read_like_strtod(void **state)
{
    (void)state;
    struct rng rng = {2};
    for (int i = 0; i < 100000; i++) {
        char text[128];
        const double value = draw_double(&rng);
        const long double halfway = ((long double)value + nextafter(value, INFINITY)) / 2;
        snprintf(text, sizeof text, "%.*Lg", 1 + (int)rng_below(&rng, 24), halfway);
        assert_reads_like_strtod(text);
    }
    const char *const good[] = {"9007199254740993",
                                "4503599627370497.5",
                                "+.5",
                                "5.",
                                "-0",
                                "1E+3",
                                "1e-999",
                                "0e99999999999999999999",
                                "0.00000000000000000000000000000000001"};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        assert_reads_like_strtod(good[i]);
    const char *const bad[] = {"",    "-",    ".",     " 1",  "1 ",    "1e", "nan",
                               "inf", "0x10", "1e999", "1,5", "1.2.3", "--1"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(number_parse(bad[i], &(double){0}));
}

static void ids_and_times_are_exact(void **state)
{
    (void)state;
    uint64_t id;
    assert_true(unsigned_parse("18446744073709551615", &id) && id == UINT64_MAX);
    assert_false(unsigned_parse("18446744073709551616", &id) || unsigned_parse("-1", &id));
    const struct {
        const char *text;
        nanos time;
    } cases[] = {{"0.30000000000000004", 300000000},
                 {"-1.5e-3", -1500000},
                 {"0.0000000015", 2},
                 {"1e-99", 0},
                 {"0e99", 0},
                 {"1700000000.1234567896", 1700000000123456790},
                 {"4.5e9", TIME_LIMIT}};
    nanos time;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(seconds_parse(cases[i].text, &time));
        assert_int_equal(time, cases[i].time);
    }
    assert_false(seconds_parse("4500000001", &time) || seconds_parse("1e99", &time));
    struct rng rng = {3};
    for (int i = 0; i < 10000; i++) {
        const nanos written = ((nanos)rng_below(&rng, 2 * TIME_LIMIT) - TIME_LIMIT) / ((nanos)1 << i % 60);
        assert_true(seconds_parse(seconds_text(written).text, &time) && time == written);
    }
}

static void lines_survive_any_line_end_and_buffer_edge(void **state)
{
    (void)state;
    static const char *const ENDS[] = {"\n", "\r\n", "\r"};
    for (int kind = 0; kind < 3; kind++) {
        g_autoptr(GString) text = g_string_new("\xef\xbb\xbf");
        for (int i = 0; i < 100000; i++)
            g_string_append_printf(text, "%0*d%s", i == 500 ? 200000 : 1, i % 7, ENDS[kind]);
        g_string_append(text, "last");
        struct error error;
        struct line line;
        struct lines *lines = lines_open(scratch_file("lines", text->str), 200000, &error);
        for (int i = 0; i < 100000; i++)
            assert_true(lines_next(lines, &line, &error) == READ_OK && !line.unended &&
                        line.length == (i == 500 ? 200000 : 1) && line.text[line.length - 1] == '0' + i % 7);
        assert_true(lines_next(lines, &line, &error) == READ_OK && line.unended);
        assert_int_equal(lines_number(lines), 100001);
        assert_int_equal(lines_next(lines, &line, &error), READ_END);
        lines_close(lines);
    }
}

/* The number of events, or the error message. */
static const char *read_all(const char *path, enum log_mode mode)
{
    struct error error;
    struct event event;
    struct log_reader *reader = log_reader_open(path, mode, &error);
    enum read_status status = READ_FAILED;
    int count = 0;
    while (reader && (status = log_reader_next(reader, &event, &error)) == READ_OK)
        count++;
    log_reader_close(reader);
    return status == READ_END ? text_printf("%d events", count) : text_printf("%s", error.message);
}

static void bad_logfiles_are_refused_with_line_and_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"# dve-log 2 state\n", "bad:1: this is a version 2"},
        {"2 c0 destroy\n\n1 c1 destroy\n", "bad:3: time goes back from 2 to 1"},
        {"My trace\n", "bad:1: expected a time"},
        {"0 c0 update nan 1\n", "expected X, a number within 1e15 of 0, found 'nan'"},
        {"0 c0 update 1 1e16\n", "expected Y"},
        {"0 c0 update 0,5 1\n", "decimals take a point"},
        {"0\302\240c0 destroy\n", "non-breaking space"},
        {"0 c0 update 1 1 -1\n", "expected MISSING"},
        {"0 c0 create client 1 1 1\n", "expected the end of the line"},
        {"0 c0 assign 3\n", "expected a server"},
        {"0 x0 destroy\n", "expected an id"},
        {"0 s0 create server 1.5\n", "expected CAPACITY"},
        {"0 update set data 1 1\n", "takes 3 coefficients"},
        {"0 overfull set time 1 1\n", "takes 1 coefficient"},
        {"0 p1 receive\n", "p1 does not exist"},
        {"0 p1 create assign c1 s1\n0 p1 create assign c1 s1\n", "bad:2: p1 is created, but exists"},
        {"0 p1 create assign c1 s1\n0 p1 receive\n0 p1 receive\n", "bad:3: p1 is received twice"},
        {"0 c0 destroy\n1 c1 upd", "bad:2: the last line is cut off"},
        {"# dve-log 1 state\n1 c1 update 1", "bad:2: the last line is cut off"},
        {"1 c1 update 1 2", "1 events"},
        {"# dve-log 1 state\n1 c1 destroy", "1 events"},
        {"0\tC0  Update 1 2#note\r\n1 c0 update 1 2 # whole", "2 events"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_contains(read_all(scratch_file("bad", CASES[i][0]), LOG_WHOLE), CASES[i][1]);
    assert_string_equal(
        read_all(scratch_file("part", "2 c0 destroy\n1 c1 destroy\n3 c2 update 1 2"), LOG_PART), "2 events");
}

static void damaged_files_are_refused(void **state)
{
    (void)state;
    assert_int_equal(
        shell("seq -f '%%g c0 destroy' 20000 | gzip > whole.gz && head -c 20000 whole.gz > cut.gz && "
              "(head -c -8 whole.gz; printf 12345678) > wrong.gz && printf '0\\0 \\0' > wide && "
              "head -c 70000 /dev/zero | tr '\\0' ' ' > long")
            .status,
        0);
    assert_string_equal(read_all(scratch_path("whole.gz"), LOG_WHOLE), "20000 events");
    assert_contains(read_all(scratch_path("cut.gz"), LOG_WHOLE), "gzip data is cut off");
    assert_contains(read_all(scratch_path("wrong.gz"), LOG_WHOLE), "gzip data is damaged");
    assert_contains(read_all(scratch_path("wide"), LOG_WHOLE), "wide:1: a zero byte");
    assert_contains(read_all(scratch_path("long"), LOG_WHOLE), "long:1: the line is longer");
    assert_contains(read_all(scratch_path("absent"), LOG_WHOLE), "No such file");
    assert_contains(read_all(scratch_path("."), LOG_WHOLE), "Is a directory");
}

static void nothing_after_gzip_data_is_passed_over(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"echo 3 c0 destroy", ":3: the gzip data is followed by other data"},
        {"printf x", ":3: the gzip data is followed by other data"},
        {"head -c 40000 /dev/zero; echo 3 c0 destroy", ":3: the gzip data is followed by other data"},
        {"printf '\\037'", ":3: the gzip data is cut off"},
        {"printf '\\037 c0 destroy'", ":3: the gzip data is damaged"},
        {"head -c 40000 /dev/zero", "2 events"},
        {"gzip </dev/null; echo 3 c0 destroy | gzip", "3 events"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_int_equal(shell("(seq -f '%%g c0 destroy' 2 | gzip; %s) >more.gz", CASES[i][0]).status, 0);
        assert_contains(read_all(scratch_path("more.gz"), LOG_WHOLE), CASES[i][1]);
        g_autofree char *bytes = NULL;
        gsize size = 0;
        int ends[2];
        assert_true(g_file_get_contents(scratch_path("more.gz"), &bytes, &size, NULL));
        assert_int_equal(pipe(ends), 0);
        assert_int_equal(write(ends[1], bytes, size), size);
        close(ends[1]);
        assert_contains(read_all(text_printf("/dev/fd/%d", ends[0]), LOG_WHOLE), CASES[i][1]);
        close(ends[0]);
    }
}

static void assert_same_event(const struct event *actual, const struct event *expected)
{
    assert_true(actual->time == expected->time && actual->type == expected->type);
    if (expected->type == EVENT_COST_SET) {
        assert_memory_equal(&actual->cost, &expected->cost, sizeof expected->cost);
        return;
    }
    assert_true(actual->client == expected->client && actual->server == expected->server);
    if (expected->type == EVENT_CLIENT_CREATE || expected->type == EVENT_CLIENT_UPDATE)
        assert_memory_equal(&actual->position, &expected->position, sizeof expected->position);
    assert_true(expected->type != EVENT_CLIENT_UPDATE || actual->missing == expected->missing);
    assert_true(expected->type != EVENT_SERVER_CREATE || actual->capacity == expected->capacity);
}

static void written_logfiles_merge_back_into_their_events(void **state)
{
    (void)state;
    static const enum logfile ORDER[] = {LOGFILE_ARCHITECTURE, LOGFILE_STATE, LOGFILE_ALLOCATION};
    for (int seed = 0; seed < 20; seed++) {
        struct random_log log = random_log_new(seed);
        const struct event *events = (const struct event *)log.events->data;
        const char *paths[LOGFILE_KINDS];
        struct error error;
        for (size_t file = 0; file < LOGFILE_KINDS; file++) {
            paths[file] = scratch_path(text_printf("written-%d-%zu", seed, file));
            struct log_writer *writer =
                log_writer_open(paths[file], ORDER[file], seed % 3 ? LOG_PLAIN : LOG_PACKETS, &error);
            for (guint i = 0; i < log.events->len; i++)
                if (event_logfile(&events[i]) == ORDER[file])
                    log_writer_put_commented(writer, &events[i], i % 5 ? NULL : "a name\n0 c0 destroy");
            assert_true(log_writer_close(writer, &error));
        }
        struct event_source *source =
            source_from_paths(paths, LOGFILE_KINDS, (1U << LOGFILE_KINDS) - 1, &error);
        assert_non_null(source);
        struct logged_event logged;
        for (guint i = 0; i < log.events->len; i++) {
            assert_int_equal(source->next(source, &logged, &error), READ_OK);
            assert_same_event(&logged.event, &events[i]);
        }
        assert_int_equal(source->next(source, &logged, &error), READ_END);
        source_close(source);
        random_log_free(&log);
    }
}

static void the_writer_overwrites_nothing_and_notices_a_failed_write(void **state)
{
    (void)state;
    struct error error;
    const char *path = scratch_file("precious", "mine");
    assert_null(log_writer_open(path, LOGFILE_STATE, LOG_PLAIN, &error));
    assert_string_equal(file_text(path), "mine");

    struct log_writer *writer =
        log_writer_open(scratch_path("full"), LOGFILE_ARCHITECTURE, LOG_PLAIN, &error);
    log_writer_put_costs(writer, 0, &DEFAULT_COSTS);
    assert_true(log_writer_flush(writer, &error));
    assert_string_equal(file_text(scratch_path("full")),
                        "# dve-log 1 architecture\n0 update set data 1 1 0\n"
                        "0 assign set data 1 1 0 0\n0 overfull set time 30\n");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    for (int i = 0; i < 10000; i++)
        log_writer_put_costs(writer, 0, &DEFAULT_COSTS);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(log_writer_close(writer, &error));
    assert_contains(error.message, "full: File too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_are_written_short_and_read_back_exactly),
        cmocka_unit_test(doubles_are_read_like_strtod),
        cmocka_unit_test(ids_and_times_are_exact),
        cmocka_unit_test(lines_survive_any_line_end_and_buffer_edge),
        cmocka_unit_test(bad_logfiles_are_refused_with_line_and_cause),
        cmocka_unit_test(damaged_files_are_refused),
        cmocka_unit_test(nothing_after_gzip_data_is_passed_over),
        cmocka_unit_test(written_logfiles_merge_back_into_their_events),
        cmocka_unit_test(the_writer_overwrites_nothing_and_notices_a_failed_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
