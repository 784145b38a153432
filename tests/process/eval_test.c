#include "tests/support/testing.h"

#define EXAMPLE "'" DVE_SOURCE_DIR "/tests/data/worked-example'"

static void assert_holds(json_t *actual, json_t *expected)
{
    const char *key;
    json_t *value;
    if (json_is_number(expected))
        assert_near(json_number_value(actual), json_number_value(expected), 0);
    json_object_foreach (expected, key, value)
        assert_holds(json_at(actual, key), value);
}

static void assert_refused(const char *arguments, const char *cause)
{
    const struct outcome outcome = shell("dve eval %s --out refused", arguments);
    assert_contains(outcome.err, cause);
    assert_int_equal(outcome.status, 2);
    assert_string_equal(outcome.out, "");
    assert_false(g_file_test(scratch_path("refused"), G_FILE_TEST_EXISTS));
}

static void the_worked_example_gives_its_answer_in_any_form(void **state)
{
    (void)state;
    static const char *const COMMANDS[] = {
        "dve eval example",
        "dve eval example/allocation.log example/state.log example/architecture.log",
        "cp -r example zipped && gzip zipped/*.log && dve eval zipped",
        "cat example/*.log | grep -v '^#' | sort -s -g > mixed && dve eval mixed",
        "cat example/state.log | dve eval /dev/stdin example/a*.log",
        ("cp -r example other && echo 2 c0 assign s1 > other/allocation.log && "
         "grep -v '^#' example/allocation.log | dve eval other /dev/stdin"),
        "grep -hv '^#' example/a*.log | sort -s -g > both && dve eval other both",
        "cp -r example 'b\xff' && sed -i 's/s1/s0/' b?/allocation.log && dve eval b? example/allocation.log",
    };
    json_t *expected = shell_json("cp -r " EXAMPLE " example && cat example/expected.json");
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        assert_holds(shell_json("%s --neighbours circle:1.5 --json", COMMANDS[i]), expected);
    assert_holds(shell_json("cat \"$(ls -d runs/*-eval | head -1)/summary.json\""), expected);
    assert_string_equal(
        shell("cat \"$(ls -d runs/*-eval | head -1)/series.csv\"").out,
        "time,current_cost,total_cost,interserver_links,intraserver_links,overfull_clients,clients\n"
        "0,3,3,0,2,1,4\n1,32.5,35.5,0,2,1,4\n2,30,65.5,0,2,1,4\n3,53,118.5,2,2,0,4\n4,1.5,120,2,2,0,4\n");
}

static void a_last_line_needs_no_line_end(void **state)
{
    (void)state;
    scratch_file("typed.log", "0 c0 create client 0 0\n0 c1 create client 1 0\n1 c0 update 0 0 2");
    const struct outcome outcome =
        shell("dve eval typed.log --servers 1 --capacity 2 --alloc random --neighbours circle:1 --json");
    assert_near(number_at(parse_json(outcome.out), "deliveries"), 3, 0);
    assert_contains(outcome.err, "warning: typed.log:3: the last line has no line end");
    assert_string_equal(shell("dve gen --trace typed.log --aoi 1 2>&1 | grep -c warning").out, "1\n");
}

static void a_run_folder_gives_the_radius_and_flags_give_a_window(void **state)
{
    (void)state;
    json_t *whole =
        shell_json("cp -r " EXAMPLE " run && echo 'aoi = 1.5' > run/scenario.ini && dve eval run --json");
    assert_near(number_at(whole, "cost.total"), 120, 0);
    json_t *window = shell_json("dve eval run --from 1500ms --to 4s --json");
    assert_near(number_at(window, "cost.total"), 45 + 3 + 20, 0);
    assert_near(number_at(window, "updates"), 5, 0);
    assert_contains(shell("dve eval run --from 1h").err, "no client exists in the evaluated time");
    assert_contains(shell("dve eval run --from 1h --alloc random,bisect").err, "no client exists");
    assert_null(strstr(shell("dve eval run --alloc random,bisect").err, "warning"));
    assert_string_equal(
        shell("dve eval run --series-period 3s --out coarse >&2 && cut -d, -f1-3 coarse/series.csv").out,
        "time,current_cost,total_cost\n0,1,3\n3,38.5,118.5\n6,0.5,120\n");
}

static void written_allocations_replay_to_the_same_cost(void **state)
{
    (void)state;
    static const char *const FOLDERS[] = {"1-bisect", "2-cellular", "3-refine"};
    const char *options = "--neighbours hybrid:6:0.2 --estimator linear --json";
    json_t *summary = shell_json("dve gen --avatars 60 --movement stations --duration 45s --move-period 3s "
                                 "--log-resolution 9s --out moves >&2 && "
                                 "dve eval moves --alloc bisect,cellular,refine --out side %s",
                                 options);
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        json_t *own = json_array_get(json_at(summary, "allocations"), i);
        json_t *replayed = shell_json("dve eval moves side/%s %s", FOLDERS[i], options);
        assert_holds(json_at(replayed, "cost"), json_at(own, "cost"));
        assert_holds(json_at(replayed, "final"), json_at(own, "final"));
        assert_true(number_at(summary, "lower_bound.total") <= number_at(own, "cost.total"));
    }
    json_t *mapped =
        shell_json("dve eval moves --alloc regions:side/1-bisect/regions.txt --to 1ms %s", options);
    assert_near(number_at(mapped, "cost.assign"), number_at(summary, "allocations.0.cost.assign"), 0);
}

static void unserved_updates_head_the_table(void **state)
{
    (void)state;
    scratch_file("few.log", "0 c0 assign s0\n");
    const struct outcome outcome = shell("dve eval " EXAMPLE " few.log --neighbours nearest:2");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "\nUNSERVED: 6 of these updates");
    assert_null(strstr(outcome.out, "Lower bound"));
    assert_null(strchr(outcome.err, '\r'));
}

static void a_long_silence_does_not_fill_the_series(void **state)
{
    (void)state;
    scratch_file("silent.log", "0 c0 create client 0 0\n1700000000 c0 update 1 1\n");
    const struct outcome outcome =
        shell("dve eval silent.log --servers 1 --capacity 0 --alloc random "
              "--neighbours circle:1 --out silent >&2 && cut -d, -f1-3 silent/series.csv");
    assert_string_equal(outcome.out, "time,current_cost,total_cost\n0,0,0\n1,30,30\n"
                                     "1699999999,30,50999999970\n1700000000,30,51000000000\n");
}

static void bad_usage_and_input_leave_nothing_behind(void **state)
{
    (void)state;
    assert_refused("", "name a folder or logfiles");
    assert_refused("absent.log --neighbours circle:1", "cannot open absent.log");
    assert_refused(EXAMPLE, "--neighbours is needed");
    assert_refused(EXAMPLE " /dev/null --neighbours circle:1", "/dev/null has no events");
    assert_refused(EXAMPLE " --neighbours nearest:0", "circle:R, nearest:U, hybrid:U:R");
    assert_refused(EXAMPLE "/state.log " EXAMPLE "/architecture.log --neighbours circle:1", "--alloc");
    assert_refused(EXAMPLE "/state.log --alloc random --neighbours circle:1", "--servers N --capacity C");
    static const char *const OPTIONS[][2] = {
        {"--servers 2", "go together"},
        {"--from 2", "--from"},
        {"--from 2s --to 2s", "earlier"},
        {"--estimator liner", "'linear'"},
        {"--alloc random,celular", "cellular"},
        {"--alloc random,", "empty name"},
        {"--alloc random --param interval=1s", "'interval'"},
        {"--servers 1 --capacity 9", "allocation.log:5: s1 does not exist"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(OPTIONS); i++)
        assert_refused(text_printf(EXAMPLE " --neighbours circle:1 %s", OPTIONS[i][0]), OPTIONS[i][1]);
    static const char *const LOGS[][2] = {
        {"0 c0 create client 0 0\n1 c0 create client 0 0\n", "wrong.log:2: c0 is created, but exists"},
        {"0 c0 create client 0 0\n1 c0 destroy\n1 c0 update 0 0\n", "wrong.log:3: c0 does not exist"},
        {"# dve-log 1 state\n0 c0 create client 0 0\n1 c0 update 0.5", "wrong.log:3: the last line"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LOGS); i++) {
        scratch_file("wrong.log", LOGS[i][0]);
        assert_refused(EXAMPLE " wrong.log --neighbours circle:1 --alloc random,bisect", LOGS[i][1]);
    }
    scratch_file("wrong.log", "0 c0 create client 0 0\n0 c0 update 0 0 4000000000\n");
    assert_refused(EXAMPLE " wrong.log --neighbours circle:1 --estimator linear",
                   "wrong.log:2: an estimator");
    const struct outcome taken = shell("mkdir taken && echo mine > taken/series.csv; dve eval " EXAMPLE
                                       " --neighbours circle:1 --out taken");
    assert_int_equal(taken.status, 2);
    assert_string_equal(file_text(scratch_path("taken/series.csv")), "mine\n");
}

static void an_interrupt_or_a_full_disk_leaves_no_summary(void **state)
{
    (void)state;
    const char *command = "dve eval --servers 1 --capacity 1 --alloc random --neighbours circle:1";
    const struct outcome stopped = shell("(echo 0 c0 create client 0 0; yes 1 c0 update 0 0 | head -n 20000; "
                                         "kill -INT $(cat pid); yes 2 c0 update 0 0 | head -n 20000) | "
                                         "sh -c 'echo $$ > pid; exec %s /dev/stdin --out stopped'",
                                         command);
    assert_int_equal(stopped.status, 130);
    assert_false(g_file_test(scratch_path("stopped"), G_FILE_TEST_EXISTS));
    scratch_file("hour.log", "0 c0 create client 0 0\n3600 c0 destroy\n");
    const struct outcome full = shell("trap '' XFSZ; ulimit -f 4; %s hour.log --out full", command);
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "cannot write full/series.csv");
    assert_false(g_file_test(scratch_path("full"), G_FILE_TEST_EXISTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example_gives_its_answer_in_any_form),
        cmocka_unit_test(a_last_line_needs_no_line_end),
        cmocka_unit_test(a_run_folder_gives_the_radius_and_flags_give_a_window),
        cmocka_unit_test(written_allocations_replay_to_the_same_cost),
        cmocka_unit_test(unserved_updates_head_the_table),
        cmocka_unit_test(a_long_silence_does_not_fill_the_series),
        cmocka_unit_test(bad_usage_and_input_leave_nothing_behind),
        cmocka_unit_test(an_interrupt_or_a_full_disk_leaves_no_summary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
