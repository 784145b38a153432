/* `dve import` as users call it: real traces, and what becomes of the output file. */
#include "common/base/rng.h"
#include "common/log/reader.h"
#include "tests/support/testing.h"

#define WALK "time,id,x,y\n0,a,1,2\n1,a,3,4\n"

static json_t *import_sample(const char *name, const char *options)
{
    return shell_json("dve import '%s' -o %s.log --json %s", sample_path(text_printf("traces/%s", name)),
                      name, options);
}

static void recorded_and_generated_traces_give_their_known_figures(void **state)
{
    static const struct {
        const char *name, *options;
        double figures[7];
    } TRACES[] = {
        {"ucy_students003.txt",
         "--columns time=1,id=2,x=3,y=4 --time-unit 40ms",
         {434, 17953, 5400 * 0.04, -0.175, 15.437, -0.222, 13.854}},
        {"juelich_bottleneck_040.txt",
         "--time-unit 40ms",
         {75, 63110, 1656 * 0.04, -2.604, 2.264, -1.872, 5.980}},
        {"one_movements.one", "", {17, 18012, 3599, 6.066, 995.551, 3.140, 995.980}},
        {"bonnmotion_rwp_10.movements.gz", "", {10, 60, 600, 9.236, 453.648, 50.644, 486.318}},
    };
    static const char *const PATHS[] = {"clients", "samples", "time.1", "x.0", "x.1", "y.0", "y.1"};
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(TRACES); i++) {
        json_t *summary = import_sample(TRACES[i].name, TRACES[i].options);
        assert_near(number_at(summary, "time.0"), 0, 0);
        for (size_t figure = 0; figure < G_N_ELEMENTS(PATHS); figure++)
            assert_near(number_at(summary, PATHS[figure]), TRACES[i].figures[figure], 0.0005);
    }
}

static GArray *read_events(const char *name)
{
    struct error error;
    struct event event;
    enum read_status status;
    GArray *events = g_array_new(false, false, sizeof event);
    struct log_reader *reader = log_reader_open(scratch_path(name), LOG_WHOLE, &error);
    assert_non_null(reader);
    while ((status = log_reader_next(reader, &event, &error)) == READ_OK)
        g_array_append_val(events, event);
    assert_int_equal(status, READ_END);
    log_reader_close(reader);
    return events;
}

static void both_forms_of_one_scenario_agree(void **state)
{
    (void)state;
    shell_json("dve import '%s' -o ns2.log --json", sample_path("traces/bonnmotion_rwp_10.ns_movements"));
    shell_json("dve import '%s' -o native.log --json", sample_path("traces/bonnmotion_rwp_10.movements.gz"));
    g_autoptr(GArray) shifted = read_events("ns2.log");
    g_autoptr(GArray) native = read_events("native.log");
    assert_int_equal(native->len, 10 * 602);
    assert_int_equal(shifted->len, native->len);
    for (unsigned i = 0; i < native->len; i++) {
        const struct event a = g_array_index(shifted, struct event, i),
                           b = g_array_index(native, struct event, i);
        assert_true(a.time == b.time && a.type == b.type && a.client == b.client);
        if (a.type != EVENT_CLIENT_DESTROY) {
            assert_near(a.position.x - 10, b.position.x, 1e-6);
            assert_near(a.position.y - 10, b.position.y, 1e-6);
        }
    }
}

enum {
    PLAYERS = 600,
    STEPS = 40,
};

struct game {
    GPtrArray *rows;
    struct point positions[STEPS][PLAYERS]; /* NaN while offline */
    unsigned samples, logins, logouts;      /* in the forest, where the even players are */
};

static void play(struct game *game, unsigned player, struct rng *rng)
{
    const unsigned counted = player % 2 == 0;
    bool online = false;
    for (unsigned step = 0; step < STEPS; step++) {
        const bool changes = !step || !rng_below(rng, 8);
        const struct point at = {rng_normal(rng) * 1000, rng_normal(rng) * 1000};
        online ^= changes;
        game->positions[step][player] = online ? at : (struct point){NAN, NAN};
        game->samples += counted && online;
        *(online ? &game->logins : &game->logouts) += counted && changes;
        g_autofree char *start =
            g_strdup_printf("2024-05-01T23:%02u:%02u+02:00,\"Sm\xc3\xb6rg, %04u\",%s", step / 12,
                            step % 12 * 5, player, counted ? "Forest" : "Cave");
        if (online)
            g_ptr_array_add(game->rows,
                            g_strdup_printf("%s,%s,%.17g,%.2f,%.17g", start, changes ? "login" : "move", at.x,
                                            rng_uniform(rng), at.y));
        else if (changes)
            g_ptr_array_add(game->rows, g_strdup_printf("%s,logout,,,", start));
    }
}

static void write_shuffled_export(struct game *game, const char *name)
{
    struct rng rng = rng_stream(1, "game", 0);
    game->rows = g_ptr_array_new_with_free_func(g_free);
    for (unsigned player = 0; player < PLAYERS; player++)
        play(game, player, &rng);
    g_autoptr(GString) text = g_string_new("Timestamp,Player,Map,Event,Pos X,Pos Y,Pos Z\n");
    while (game->rows->len) {
        const unsigned next = (unsigned)rng_below(&rng, game->rows->len);
        g_string_append_printf(text, "%s\n", (char *)game->rows->pdata[next]);
        g_ptr_array_remove_index_fast(game->rows, next);
    }
    g_ptr_array_unref(game->rows);
    scratch_file(name, text->str);
}

static void a_shuffled_game_export_plays_back_exactly(void **state)
{
    (void)state;
    static struct game game;
    write_shuffled_export(&game, "game.csv");
    json_t *summary =
        shell_json("gzip < game.csv | dve import /dev/stdin -o game.log --json --where map=forest "
                   "--columns 'y=pos z'");
    const unsigned clients = PLAYERS / 2;
    assert_int_equal(number_at(summary, "clients"), clients);
    assert_int_equal(number_at(summary, "peak_clients"), clients);
    assert_int_equal(number_at(summary, "samples"), game.samples);
    assert_int_equal(number_at(summary, "skipped"), game.logouts);
    assert_int_equal(number_at(summary, "rejoins"), game.logins - clients);
    g_autoptr(GArray) events = read_events("game.log");
    assert_int_equal(events->len, game.samples + game.logins);
    for (unsigned i = 0; i < events->len; i++) {
        const struct event event = g_array_index(events, struct event, i);
        const size_t step = (size_t)(event.time / (5 * SECOND)), player = event.client * 2;
        if (event.type == EVENT_CLIENT_DESTROY) {
            assert_true(step + 1 == STEPS || isnan(game.positions[step + 1][player].x));
            continue;
        }
        assert_memory_equal(&event.position, &game.positions[step][player], sizeof event.position);
        assert_int_equal(event.type == EVENT_CLIENT_CREATE,
                         !step || isnan(game.positions[step - 1][player].x));
    }
}

static void assert_refused(struct outcome outcome, int status, const char *cause)
{
    assert_int_equal(outcome.status, status);
    assert_contains(outcome.err, cause);
    assert_string_equal(outcome.out, "");
}

#define TRACES_FOLDER "cd '" DVE_SOURCE_DIR "/tests/data/traces' && "

static void each_kind_of_file_gives_its_trace_or_a_question(void **state)
{
    static const struct {
        const char *arguments;
        const char *question, *answer; /* NULL if the arguments are enough */
        double clients, samples, skipped, end;
    } CASES[] = {
        {"degrees.csv", .clients = 3, 6, 0, 10},
        {"degrees.csv --columns x=lng,y=lat", .clients = 3, 6, 0, 10},
        {"late-start.tcl", "--format sumo-ns2", "--format sumo-ns2", 2, 4, 0, 51},
        {"relative-ms.csv --columns id=participant_id", "--time-unit 1ms", "--time-unit 1ms", 2, 6, 0,
         120.015},
        {"row-id.csv", "--columns id=3 or id=4", "--columns id=4", 2, 5, 0, 4},
        {"one-player-00.tsv one-player-01.tsv --columns time=1,x=2,y=3", .clients = 2, 7, 0, 3},
        {"one-player-00.tsv", "--columns time=COLUMN,x=COLUMN,y=COLUMN", "--columns time=1,x=2,y=3", 1, 4, 0,
         3},
        {"wide.csv", "--time-unit", "--time-unit 33.333333ms", 2, 6, 0, 360 * 0.033333333},
        {"wide-three-headers.csv", .clients = 3, 8, 1, 0.12},
        {"fcd.xml", .clients = 2, 4, 0, 2},
        {"track.gpx", .clients = 1, 2, 0, 5},
        {"day-first.csv", .clients = 1, 3, 0, 10},
        {"blank-id.csv --columns id=nflId", .clients = 2, 4, 2, 0.1},
        {"steamid-name.csv --time-unit 15.625ms", .clients = 2, 4, 0, 65 / 64.0},
    };
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *command = text_printf(TRACES_FOLDER "dve import %s --json -o '%s'", CASES[i].arguments,
                                          scratch_path(text_printf("case%zu.log", i)));
        if (CASES[i].question)
            assert_refused(shell("%s", command), 2, CASES[i].question);
        json_t *summary = shell_json("%s %s", command, CASES[i].answer ? CASES[i].answer : "");
        assert_int_equal(number_at(summary, "clients"), CASES[i].clients);
        assert_int_equal(number_at(summary, "samples"), CASES[i].samples);
        assert_int_equal(number_at(summary, "skipped"), CASES[i].skipped);
        assert_near(number_at(summary, "time.1"), CASES[i].end, 1e-9);
    }
    g_autoptr(GArray) degrees = read_events("case0.log");
    const struct event *ann = (struct event *)degrees->data, *east = ann + 1, *north = ann + 2;
    assert_near(east->position.x - ann->position.x, 89.28, 0.01);
    assert_near(north->position.y - ann->position.y, 111.41, 0.01);
    assert_contains(file_text(scratch_path("case0.log")), "\n# origin 60.0005,10.0008\n");
    assert_contains(file_text(scratch_path("case2.log")), "1 c0 destroy\n50 c1 create client 40 8");
}

static void a_client_that_stays_for_no_time_makes_no_peak(void **state)
{
    (void)state;
    shell_json(TRACES_FOLDER "dve import peak-at-end.csv --json -o '%s'", scratch_path("peak.log"));
    shell_json("dve sim --trace peak.log --aoi 5 --trace-start peak --out peak --json");
    assert_contains(file_text(scratch_path("peak/scenario.ini")), "trace-start = 0\n");
}

static void an_endless_tag_is_refused(void **state)
{
    (void)state;
    assert_refused(shell("{ printf '<gpx a=\"'; head -c 9000000 /dev/zero | tr '\\0' a; } | dve import "
                         "/dev/stdin -o tag.log"),
                   2, "longer than the limit");
}

static void nothing_is_overwritten(void **state)
{
    (void)state;
    const char *path = scratch_file("walk.csv", WALK);
    assert_refused(shell("dve import walk.csv -o walk.csv"), 2, "exists already");
    assert_refused(shell("ln -s nowhere link && dve import walk.csv -o link"), 2, "exists already");
    assert_refused(shell("dve import walk.csv -o -"), 2, "needs a file's name");
    assert_string_equal(file_text(path), WALK);
    /* Opening the pipe returns once the import has found the name free. */
    assert_refused(
        shell("mkfifo slow; { echo mine > late.log; cat walk.csv; } > slow & dve import slow -o late.log"), 2,
        "exists already");
    assert_string_equal(file_text(scratch_path("late.log")), "mine\n");
}

static void a_failure_leaves_no_file(void **state)
{
    (void)state;
    scratch_file("long.movements", "0 0 0 900000000 1 1\n");
    assert_refused(shell("mkdir out; ulimit -f 8; dve import long.movements -o out/a.log"), 1,
                   "File too large");
    assert_refused(shell("dve import long.movements -o out/a.log --sample-period 1ms"), 2, "--sample-period");
    assert_refused(shell("seq 9999 | gzip | head -c 900 | dve import /dev/stdin -o out/a.log"), 2, "cut off");
    const struct outcome ended =
        shell("ulimit -f 2000000; dve import long.movements -o out/a.log & "
              "while [ -z \"$(ls -A out)\" ] && kill -0 $!; do :; done; kill $!; wait $!");
    assert_int_equal(ended.status, 130);
    assert_string_equal(shell("ls -A out").out, "");
}

static void bad_usage_names_its_cause(void **state)
{
    (void)state;
    scratch_file("usage.csv", WALK);
    assert_refused(shell("dve import usage.csv"), 2, "-o STATE.log");
    assert_refused(shell("dve import absent.csv -o a.log"), 2, "absent.csv");
    assert_refused(shell("dve import usage.csv -o absent/a.log"), 2, "cannot create absent/a.log");
    assert_refused(shell("dve import usage.csv -o a.log --gap 5"), 2, "--gap");
    assert_refused(shell("dve import usage.csv -o a.log --time-unit 0"), 2, "more than 0");
    assert_refused(shell("dve import usage.csv -o a.log --format tabel"), 2, "'table'");
    assert_contains(shell("dve import --help").out, "Example:");
}

static void names_need_not_suit_the_locale(void **state)
{
    (void)state;
    scratch_file("caf\xe9.csv", "t,id,x,y,map\n0,a,1,2,H\xc3\xb6hle\n0,b,1,2,Wald\n");
    json_t *summary =
        shell_json("LC_ALL=C dve import caf\xe9.csv -o \xff.log --where map=H\xc3\xb6hle --json");
    assert_int_equal(number_at(summary, "filtered"), 1);
    assert_contains(file_text(scratch_path("\xff.log")), "0 c0 create client 1 2 # a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_and_generated_traces_give_their_known_figures),
        cmocka_unit_test(both_forms_of_one_scenario_agree),
        cmocka_unit_test(a_shuffled_game_export_plays_back_exactly),
        cmocka_unit_test(each_kind_of_file_gives_its_trace_or_a_question),
        cmocka_unit_test(a_client_that_stays_for_no_time_makes_no_peak),
        cmocka_unit_test(an_endless_tag_is_refused),
        cmocka_unit_test(nothing_is_overwritten),
        cmocka_unit_test(a_failure_leaves_no_file),
        cmocka_unit_test(bad_usage_names_its_cause),
        cmocka_unit_test(names_need_not_suit_the_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
