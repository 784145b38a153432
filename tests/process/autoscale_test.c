/* Servers that come and go with the load. */
#include "tests/support/testing.h"

#define WAVE "--trace wave.log --aoi 0.06 --move-period 200ms --sync interest "

/* 60 avatars become 300 from 5 s to 25 s, and 60 again from 35 s to 55 s. */
static void write_wave(void)
{
    const struct outcome outcome =
        shell("awk 'BEGIN { for (i = 0; i < 300; i++) { late = (i - 60) / 12;"
              "print i < 60 ? 0 : 5 + late, \"c\" i, \"create client\", i * 0.754878 %% 1, i * 0.56984 %% 1;"
              "print i < 60 ? 110 : 55 - late, \"c\" i, \"destroy\" } }' | sort -n -s -k1,1 >wave.log");
    assert_int_equal(outcome.status, 0);
}

/* A letter for each of its actions in a run folder: `a` adds, and `d` drains. */
static const char *actions_of(const char *folder)
{
    return shell("sed -n 's/^at = [^:]*:\\(.\\).*:auto$/\\1/p' %s/scenario.ini | tr -d '\\n'", folder).out;
}

static void assert_rises_and_falls_once(json_t *summary, const char *folder)
{
    assert_true(json_is_true(json_object_get(summary, "valid")));
    assert_near(number_at(summary, "drops.shed"), 0, 0);
    const char *actions = actions_of(folder);
    const size_t added = strspn(actions, "a");
    assert_true(added >= 2);
    assert_int_equal(strspn(actions + added, "d"), added);
    assert_int_equal(strlen(actions), 2 * added);
    assert_near(number_at(summary, "load.servers.least"), 1, 0);
    assert_near(number_at(summary, "load.servers.most"), 1 + (double)added, 0);
    assert_int_equal(shell("grep -q 's0 destroy' %s/architecture.log", folder).status, 1);

    const double seconds = strtod(shell("awk '/create server/ { sum += 110 - $1 } /s[0-9]+ destroy/ { sum -= "
                                        "110 - $1 } END { print sum }' "
                                        "%s/architecture.log",
                                        folder)
                                      .out,
                                  NULL);
    assert_near(number_at(summary, "load.servers.mean"), seconds / 110, 0.05);
}

static void a_fivefold_load_sheds_nothing_and_leaves_the_first_server(void **state)
{
    (void)state;
    write_wave();
    assert_true(number_at(shell_json("dve sim " WAVE "--work 1ms --servers 1 --json"), "drops.shed") > 1000);
    assert_rises_and_falls_once(shell_json("dve sim " WAVE "--work 1ms --autoscale 1..8 -o forward --json"),
                                "forward");
    assert_rises_and_falls_once(
        shell_json("dve sim " WAVE
                   "--work 1ms --autoscale 1..8 --replication snapshot --snapshot-period 200ms "
                   "-o snapshot --json"),
        "snapshot");
}

static void without_cpu_it_goes_by_capacity_and_a_saved_run_repeats(void **state)
{
    (void)state;
    write_wave();
    assert_rises_and_falls_once(shell_json("dve sim " WAVE "--capacity 130 --autoscale 1..8 -o first --json"),
                                "first");
    assert_contains(file_text(scratch_path("first/report.html")), "add-server:auto");
    assert_int_equal(
        shell("dve sim first/scenario.ini -o again && cmp first/scenario.ini again/scenario.ini && "
              "cmp first/allocation.log again/allocation.log")
            .status,
        0);
    assert_rises_and_falls_once(shell_json("dve sim first/scenario.ini --autoscale none -o fixed --json"),
                                "fixed");
}

static void it_keeps_within_its_range(void **state)
{
    (void)state;
    const char *const world = "dve sim --avatars 60 --warmup 0 --duration 20s --json";
    json_t *summary = shell_json("%s --capacity 5 --autoscale 2..3", world);
    assert_near(number_at(summary, "load.servers.least"), 2, 0);
    assert_near(number_at(summary, "load.servers.most"), 3, 0);
    shell_json("%s --capacity 500 --autoscale 2..3 --at 4s:kill:s1 -o killed", world);
    assert_string_equal(actions_of("killed"), "a");
}

static void the_headline_gives_the_range_and_no_head_count_is_held_against_it(void **state)
{
    (void)state;
    const char *out =
        shell("dve sim --avatars 40 --move-period 100ms --work 2ms --sync interest --autoscale 1..2 "
              "--capacity 5 --warmup 0 --duration 5s")
            .out;
    assert_contains(out, "40 avatars on 1 to 2 servers");
    assert_null(strstr(out, "over the capacity"));
}

static void a_live_run_adds_a_server(void **state)
{
    (void)state;
    /* One server would be 80% busy. A busy machine may make the run invalid, which does not matter here. */
    json_t *summary =
        shell_json("dve run --avatars 40 --move-period 100ms --work 2ms --autoscale 1..2 --hold 0 "
                   "--sync interest --warmup 0 --duration 5s -o live --json || test $? = 1");
    assert_string_equal(actions_of("live"), "a");
    assert_true(number_at(summary, "servers.1.avatars") > 0);
}

static void what_cannot_scale_is_refused(void **state)
{
    (void)state;
    assert_contains(shell("dve sim --autoscale 4").err, "not a range of servers");
    assert_contains(shell("dve sim --autoscale 4..2").err, "lower end first");
    assert_contains(shell("dve sim --autoscale 0..2").err, "0 is not from 1");
    assert_contains(shell("dve sim --autoscale 1..3 --servers 4").err, "outside 1..3");
    assert_contains(shell("dve sim --autoscale 1..3 --alloc random").err, "moves nobody to a new server");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fivefold_load_sheds_nothing_and_leaves_the_first_server),
        cmocka_unit_test(without_cpu_it_goes_by_capacity_and_a_saved_run_repeats),
        cmocka_unit_test(it_keeps_within_its_range),
        cmocka_unit_test(the_headline_gives_the_range_and_no_head_count_is_held_against_it),
        cmocka_unit_test(a_live_run_adds_a_server),
        cmocka_unit_test(what_cannot_scale_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
