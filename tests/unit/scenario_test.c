#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/movement/resolve.h"
#include "common/scenario/inputs.h"
#include "common/scenario/options.h"
#include "common/text/flags.h"
#include "common/text/units.h"
#include "server/sync/technique.h"
#include "tests/support/testing.h"

static struct error error;

/* The scenario lasts until the next call. */
static struct scenario *try_command(const char *arguments)
{
    static struct scenario *latest;
    g_auto(GStrv) words = NULL;
    int argc;
    assert_true(g_shell_parse_argv(text_printf("dve %s", arguments), &argc, &words, NULL));
    g_autofree char **copy = g_memdup2(words, (argc + 1) * sizeof *words);
    char **argv = copy;
    g_autoptr(scenario_draft) draft = draft_new();
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_group(context, draft_flags(draft));
    scenario_free(latest);
    const bool is_read =
        flags_parse(context, &argc, &argv, &error) && draft_read_operands(draft, argc, argv, &error);
    return latest = is_read ? scenario_resolve(draft, &error) : NULL;
}

static struct scenario *command(const char *arguments)
{
    struct scenario *scenario = try_command(arguments);
    if (!scenario)
        fail_msg("%s: %s", arguments, error.message);
    return scenario;
}

static const char *text_of(const struct scenario *scenario)
{
    g_autofree char *text = scenario_to_text(scenario);
    return text_printf("%s", text);
}

static int enter_scratch(void **state)
{
    (void)state;
    g_set_prgname("dve");
    scratch_file("walk.log", "10 c5 create client 0 0\n12 c9 create client 8 2\n14 c5 update 6 0\n14 c5 "
                             "destroy\n20 c9 update 8 5\n");
    scratch_file("one.stations", "station a 0.5 0.5 1s 2s 0.1\n");
    scratch_file("map.txt", "");
    scratch_file("one.ini", "seed = 1\n");
    scratch_file("mine.so", "");
    return chdir(scratch_path(""));
}

static void quantities_read_back_exactly(void **state)
{
    (void)state;
    const struct {
        const char *text;
        nanos time;
    } times[] = {{"0", 0},
                 {"750ms", 750000000},
                 {"1.5min", 90 * SECOND},
                 {"2 S", 2 * SECOND},
                 {"2.5ms", 2500000},
                 {"1e-3s", MILLISECOND},
                 {"1700000000.123456789s", 1700000000123456789},
                 {".1h", 360 * SECOND}};
    nanos time;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        assert_true(units_parse_time(times[i].text, &time, &error));
        assert_int_equal(time, times[i].time);
    }
    const char *const bad[] = {"",     "5",    "s",     "-1s", "1,5s",  "0x10s",
                               "nans", "infs", "1e30s", "5m",  "0.1ns", "1s "};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(units_parse_time(bad[i], &time, &error));

    struct rng rng = rng_stream(1, "quantities", 0);
    for (int i = 0; i < 20000; i++) {
        const nanos instant = ((nanos)rng_next(&rng) >> 1) / ((nanos)1 << rng_below(&rng, 62));
        assert_true(units_parse_instant(units_time_text(instant).text, &time, &error));
        assert_int_equal(time, instant);
        double share = i % 2 ? rng_uniform(&rng) : i / 20000.0, read_back;
        assert_true(units_parse_share(units_share_text(share).text, &read_back, &error));
        assert_true(read_back == share);
    }
}

static void defaults_follow_other_options(void **state)
{
    (void)state;
    const struct scenario *s = command("");
    assert_true(s->servers == 4 && s->avatars == 400 && s->capacity.items[0] == 125 && s->seed == 1);
    assert_true(s->duration == 20 * SECOND && s->warmup == 5 * SECOND && s->move_period == 2 * SECOND);
    assert_true(s->tick == 0 && s->hold == HOLD_AUTO && s->pacing == PACING_DEFAULT);
    assert_true(s->aoi == 0.11 && s->speed == 0.005 && s->score == 1 && s->receive_buffer == 4 << 20);
    assert_true(!s->trace && !s->partition && !s->params[0] && !s->action_count && !s->pin);

    assert_int_equal(command("--avatars 10 --servers 3")->capacity.items[0], 5);
    assert_near(command("--avatars 10000 --world 5")->score, 0.25, 0);
    assert_near(command("--avatars 3000 --aoi 2")->score, 2.5e6 / (30000 * 2999.0), 1e-4);
    assert_true(command("--avatars 3000 --world 3 --speed 1 --at 0:crowd:1,1")->score < 0.5);
    assert_true(command("")->log_resolution == RESOLUTION_AUTO);
    assert_near(command("--movement still")->speed, 0, 0);
    s = command("--stations Wells10");
    assert_true(!strcmp(s->movement, "stations") && !strcmp(s->stations, "wells10") && s->speed == 0.025);

    scratch_file("still.ini", text_of(command("--movement still")));
    assert_near(command("still.ini --movement hpa")->speed, 0.005, 0);
    assert_int_equal(command("still.ini --servers 5")->capacity.items[0], 125);
    assert_int_equal(command("still.ini --servers 5 --capacity auto")->capacity.items[0], 100);
}

static void the_scale_follows_the_units(void **state)
{
    (void)state;
    static const char *const UNIT_WORLDS[] = {"", "--aoi 2", "--aoi 0.05", "--world 0.2",
                                              "--world 19.5 --avatars 100000"};
    for (size_t i = 0; i < COUNT_OF(UNIT_WORLDS); i++)
        assert_near(command(UNIT_WORLDS[i])->scale, 1, 0);
    assert_near(command("--world 4000 --aoi 110")->speed, 5, 1e-9);
    assert_near(command("--world 500 --aoi 110")->scale, 500, 0);
    assert_near(command("--world 0.01 --aoi 0.0011")->scale, 0.01, 1e-12);

    scratch_file("before.ini", "format = 1\nworld = 4000\naoi = 110\nspeed = 5\n");
    assert_near(command("before.ini")->scale, 1, 0);
    assert_near(command("before.ini --scale auto")->scale, 1000, 1e-9);
}

static void a_trace_sets_the_defaults(void **state)
{
    (void)state;
    const struct scenario *s = command("--trace walk.log --aoi 2 --servers 1");
    assert_true(s->trace_start == 10 * SECOND && s->warmup == 0 && s->duration == 10 * SECOND);
    assert_true(s->avatars == 2 && s->capacity.items[0] == 3 && s->world == 8 && s->speed == 1.5);
    s = command("--trace walk.log --aoi 2 --trace-start peak --warmup 1s");
    assert_true(s->trace_start == 12 * SECOND && s->duration == 7 * SECOND);
    assert_int_equal(command("--trace walk.log --aoi 2 --trace-start 15s")->avatars, 1);

    scratch_file("crowded.ini", "avatars = 50\nmovement = hpa\naoi = 3\n");
    assert_int_equal(command("crowded.ini --trace walk.log")->avatars, 2);
}

static void drafts_are_independent_and_layered(void **state)
{
    (void)state;
    g_autoptr(scenario_draft) draft = draft_new();
    assert_true(draft_set(draft, "Move_Period", "1s", &error) && draft_set(draft, "param", "a=3", &error));
    draft_set_default(draft, "hold", "0");
    draft_set_default(draft, "servers", "9");
    assert_true(draft_read_file(
        draft, scratch_file("base.ini", "servers=2\nmove-period=5s\nparam=a=1\nparam = b = 2\n"), &error));
    assert_null(draft_given(draft, "hold"));
    assert_string_equal(draft_given(draft, "servers"), "2");

    g_autoptr(scenario_draft) copy = draft_copy(draft);
    assert_true(draft_set(copy, "avatars", "80", &error));
    assert_null(draft_given(draft, "avatars"));
    struct scenario *s = scenario_resolve(copy, &error);
    assert_true(s->move_period == SECOND && s->hold == 0 && s->capacity.items[0] == 50);
    static const struct dve_param PARAMS[] = {{"a", "0"}, {"b", "0"}, {"c", "0"}, {0}};
    struct plugin plugin;
    plugin_init(&plugin, PLUGIN_LOGIC, &(struct dve_logic){.params = PARAMS}, s->params, 1, 1);
    assert_string_equal(plugin.setup.text(&plugin.setup, "a"), "3");
    assert_string_equal(plugin.setup.text(&plugin.setup, "b"), "2");
    assert_string_equal(plugin.setup.text(&plugin.setup, "c"), "0");
    scenario_free(s);

    scratch_file("events.ini", "at = 9s:add-server\nparam = a=1\n");
    assert_int_equal(command("--at 3s:kill:s0 events.ini")->actions[1].action, ACTION_ADD_SERVER);
    assert_int_equal(command("events.ini --at none --at 3s:kill:s0")->action_count, 1);
    assert_true(command("--pin events.ini")->pin && command("--pin events.ini")->action_count == 1);
    assert_false(command("--log-packets off")->log_packets);
}

/* Between them, these give every option a value that is not its default. */
static const char *const UNUSUAL[] = {
    "--servers 7 --avatars 123 --capacity 9 --duration 61.5s --warmup 1.000000001s --seed "
    "18446744073709551615 "
    "--scale 3 --world 10.54 --aoi 0.30000000000000004 --distribution skewed --movement stations --stations "
    "one.stations "
    "--speed 0.125 --group 3 --lifetime 90s --move-period 2.5ms --move-bytes 33 --work 15us --sync t1 "
    "--sync-period 3s "
    "--tick 7ms --maxtick 2 --pacing burst --alloc multi:regions:map.txt+./mine.so --param 'note= a ;b "
    "#\"c\\ ' "
    "--transport tcp --hold 30ms --receive-buffer 64KiB --delay 20ms --jitter 1ms --loss "
    "0.7% "
    "--loss-burst 2.5 --bandwidth 256kbit --server-bandwidth 1Gbit --sites azure --server-sites 'East US,UK "
    "West' "
    "--site 'Japan East' --server-delay 2ms --log-resolution 0 --log-packets --score 0 --at 9s:drain:s7 --at "
    "2s:add-server "
    "--at 2s:crowd:0.1,7:for=2s:share=0.1:radius=1:speed=2 --ramp 1s "
    "--class 'a share=10% movement=roam delay=1ms..2ms move-bytes=1..9' --class 'b share=0.5 sees=no' "
    "--replication snapshot --snapshot-period 40ms --budget 1.5Mbit --priority distance --precision 0.001 "
    "--view-margin 5% --view-limit 9 --state-bytes 12 --state-period 3s --extrapolate off "
    "--at 3s:alloc:mine.so --at 4s:kill:s0 --dis-listen 127.0.0.1:3000 "
    "--dis-send [::1]:3001 --dis-origin 36.6,-121.9 --dis-interface eth1 --dis-exercise 7 "
    "--autoscale 2..9 --pin",
    "--trace walk.log --aoi 2 --trace-start peak --partition map.txt --bots-per-socket 8 --machine map.txt "
    "--logic mine.so",
};

static void every_option_survives_saving(void **state)
{
    (void)state;
    const char *plain = text_of(command(""));
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const char *key = text_printf("\n%s = ", SCENARIO_OPTIONS[i].name), *line = strstr(plain, key);
        assert_non_null(line);
        const bool is_first =
            strstr(UNUSUAL[0], text_printf("--%s ", SCENARIO_OPTIONS[i].name)) || !strcmp(key, "\npin = ");
        const char *changed = text_of(command(UNUSUAL[!is_first]));
        assert_contains(changed, key);
        assert_null(strstr(changed, text_printf("%.*s", (int)strcspn(line + 1, "\n") + 2, line)));
    }
    for (size_t i = 0; i < COUNT_OF(UNUSUAL); i++) {
        const char *saved = text_of(command(UNUSUAL[i]));
        struct scenario *sent = scenario_from_text(saved, &error);
        assert_non_null(sent);
        assert_string_equal(text_of(sent), saved);
        scenario_free(sent);
        const char *path = scratch_file("saved.ini", saved);
        assert_int_equal(chdir("/"), 0);
        assert_string_equal(text_of(command(path)), saved);
        assert_int_equal(chdir(scratch_path("")), 0);
    }
    const struct scenario *s = command(UNUSUAL[0]);
    assert_true(s->seed == UINT64_MAX && s->warmup == SECOND + 1 && s->aoi == 0.1 + 0.2 && s->loss == 0.007);
    assert_true(s->transport == TRANSPORT_TCP && s->pacing == PACING_BURST && s->receive_buffer == 65536);
}

static void files_read_as_people_save_them(void **state)
{
    (void)state;
    const char *clean = text_of(command("--avatars 50 --move-period 1s --sync t1 --at 5s:kill:s1"));
    const char *const variants[] = {
        "avatars=50\nmove-period=1s\nsync=t1\nat=5s:kill:s1",
        "\xef\xbb\xbf# title\r\n[World]\r\nAVATARS = 50\r\n\r\n[more]\r\nMove_Period: 1 s\r\nSync = T1\r\nat "
        "= 5s:Kill:S1\r\n",
        "\xef\xbb\xbf"
        "avatars = \"50\" ; few\r  move period = '1s'\r\tsync = t1 # old\r--at = 5s : kill : s1\rtrace =\r",
        "avatars =\u00a050\navatars = 50\nmove-period = 1000ms\nsync = t1\nat = 5s:kill:s1\n",
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        assert_string_equal(text_of(command(scratch_file("variant.ini", variants[i]))), clean);
}

static void paths_are_relative_to_their_file(void **state)
{
    (void)state;
    g_autofree char *long_name = g_strnfill(200, 'x');
    const char *folder = text_printf("%s/a ;b #c \"d\" \xe9\xff", long_name);
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    scratch_file(text_printf("%s/t;1#.log", folder), file_text("walk.log"));
    scratch_file(text_printf("%s/s.ini", folder),
                 "trace = t;1#.log\naoi = 1\nalloc = regions:../../map.txt\n");
    g_autofree char *here = g_get_current_dir();
    scratch_file("saved.ini", text_of(command(text_printf("'%s/s.ini'", folder))));
    assert_true(g_utf8_validate(file_text("saved.ini"), -1, NULL));
    const struct scenario *s = command("saved.ini");
    assert_string_equal(s->trace, text_printf("%s/%s/t;1#.log", here, folder));
    assert_string_equal(s->alloc, text_printf("regions:%s/map.txt", here));
}

static void inputs_are_listed_and_replaced(void **state)
{
    (void)state;
    const struct scenario *original = command(UNUSUAL[0]);
    struct scenario *copy = scenario_copy(original);
    g_autoptr(GArray) inputs = scenario_inputs(copy);
    assert_int_equal(inputs->len, 3);
    for (guint i = 0; i < inputs->len; i++) {
        const struct scenario_input *input = &g_array_index(inputs, struct scenario_input, i);
        assert_true(scenario_replace_input(copy, input->path, input->role, &error));
    }
    assert_string_equal(copy->stations, "./stations");
    assert_string_equal(copy->alloc, "multi:regions:./regions+./plug-in");
    assert_contains(text_of(copy), "at = 3s:alloc:./plug-in\n");
    assert_contains(original->alloc, "/mine.so");
    scenario_free(copy);
}

static void expect_refusal(const char *arguments, const char *message)
{
    if (try_command(arguments))
        fail_msg("%s was accepted", arguments);
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, message);
}

static void bad_flags_name_their_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"--avatrs 5", "did you mean '--avatars'"},
        {"--movement stil", "did you mean 'still'"},
        {"--distribution cluster", "did you mean 'clustered'"},
        {"--stations wels10", "did you mean 'wells10'"},
        {"--transport tpc", "did you mean 'tcp'"},
        {"--at 1s:kil:s1", "did you mean 'kill'"},
        {"--duration 20", "--duration: the time '20' needs a unit"},
        {"--duration 0", "is not from 1ms"},
        {"--servers 0", "is not from 1 to 1024"},
        {"--avatars 1.000", "not a whole number"},
        {"--avatars 2000001", "is not from 0 to 2000000"},
        {"--seed 18446744073709551616", "is not from"},
        {"--aoi nan", "not a number"},
        {"--aoi 0,11", "decimal point"},
        {"--loss 5", "is not from 0 to 1"},
        {"--move-bytes 2KiB", "to 1024 bytes"},
        {"--pin=maybe", "neither on nor off"},
        {"--param rate", "NAME=VALUE"},
        {"--at 1s:kill:s4", "no server s4"},
        {"--at 1s:kill:s4 --at 2s:add-server", "no server s4"},
        {"--at 1s:kill:s1 --at 2s:drain:s1", "already been killed"},
        {"--at 1s:kill", "not of the form 1s:kill:s2"},
        {"--servers 1 --at 1s:drain:s0", "no other server"},
        {"--servers 1024 --at 1s:add-server", "at most 1024"},
        {"--at 26s:add-server", "the run ends at 25s"},
        {"--at 1s:crowd:2,0", "outside the world"},
        {"--avatars 2000000 --lifetime 1s", "the limit is"},
        {"--world 4000 --avatars 5000", "such as --aoi 120"},
        {"--trace walk.log", "needs --aoi"},
        {"--trace walk.log --aoi 1 --avatars 5", "--avatars conflicts with --trace"},
        {"--trace walk.log --aoi 1 --trace-start 30s", "ends at 20s"},
        {"--trace walk.log --aoi 1 --trace-start 0 --duration 5s", "has nobody"},
        {"--trace absent.log --aoi 1", "No such file"},
        {"--trace-start 1s", "no effect without trace"},
        {"--partition map.txt --alloc grid", "conflicts"},
        {"--alloc multi:grid+absent.so", "plug-in"},
        {"--dis-listen 3000", "address and port"},
        {"--dis-listen 127.0.0.1:1 --dis-origin 91,0", "latitude"},
        {"absent.ini", "cannot read the scenario absent.ini"},
        {".", "Is a directory"},
        {"one.ini one.ini", "at most one"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_refusal(CASES[i][0], CASES[i][1]);
}

static void t2_checks_its_own_rule(void **state)
{
    (void)state;
    static const char *const BAD[] = {"--tick 1s", "--tick 500ms"};
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        assert_false(technique_check(command(BAD[i]), &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, "Tc x MAXTICK < T < 2 x Tc x MAXTICK");
    }
    assert_true(technique_check(command("--sync-period 2s --maxtick 3"), &error));
    assert_true(technique_check(command("--sync t1 --tick 1s"), &error));
}

static void bad_files_name_their_line(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"seed = 1\nsevers = 2\n", "bad.ini:2: unknown option 'severs'; did you mean 'servers'"},
        {"\r\n\r\nhold = 5\r\n", "bad.ini:3: hold: the time '5' needs a unit"},
        {"movement = cpp\n", "bad.ini:1: movement: unknown movement"},
        {"seed = 1\n\v more\n", "bad.ini:2: expected NAME = VALUE"},
        {"My world\nseed = x\n", "bad.ini:1: expected NAME = VALUE"},
        {"[a]\nseed = 1\n[b]\nseed = 2\n", "bad.ini:4: seed is given twice"},
        {"trace = \"walk.log\n", "bad.ini:1: a value that begins with a quote"},
        {"servers =\n", "bad.ini:1: servers: the value is missing"},
        {"", "bad.ini sets no option"},
        {"# avatars = 5\n[world] ; to do\nformat = 1\n", "bad.ini sets no option"},
        {"\xef\xbb\xbf[world] avatars = 5\nseed = 1\n", "bad.ini:1: a [section] needs a line of its own"},
        {"format = 2\nnovelty = 1\n", "later dve"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        scratch_file("bad.ini", CASES[i][0]);
        expect_refusal("bad.ini", CASES[i][1]);
    }
    assert_true(g_file_set_contents("bad.ini",
                                    "\xff\xfe"
                                    "a\0=\0",
                                    6, NULL));
    expect_refusal("bad.ini", "UTF-16");
    expect_refusal("/dev/zero", "too large");
}

static void damaged_text_is_refused_or_stable(void **state)
{
    (void)state;
    const char *saved = text_of(command(UNUSUAL[0]));
    static const char NOISE[] = "\"'\\#;:=[]\n\r -+.,e09\xff";
    int accepted = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct rng rng = rng_stream(seed, "damage", 0);
        g_autofree char *text = g_strdup(saved);
        for (uint64_t edits = 1 + seed % 3; edits--;)
            text[rng_below(&rng, strlen(saved))] = NOISE[rng_below(&rng, sizeof NOISE)];
        struct scenario *first = scenario_from_text(text, &error);
        if (!first)
            continue;
        struct scenario *second = scenario_from_text(text_of(first), &error);
        if (!second)
            fail_msg("seed %d: %s", (int)seed, error.message);
        assert_string_equal(text_of(first), text_of(second));
        scenario_free(first);
        scenario_free(second);
        accepted++;
    }
    assert_in_range(accepted, 10, 990);
}

static void docs_list_the_options_of_the_code(void **state)
{
    (void)state;
    g_autoptr(GString) table = g_string_new("|---|---|---|\n");
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        const struct scenario_option *option = &SCENARIO_OPTIONS[i];
        const char *fallback = option_default_text(option);
        g_string_append_printf(table, "| `%s` | %s | %s |\n", option->name, fallback ? fallback : "none",
                               option->meaning);
    }
    g_string_append_c(table, '\n');
    if (!strstr(file_text(DVE_SOURCE_DIR "/docs/scenarios.md"), table->str)) {
        fputs(table->str, stderr);
        fail_msg("docs/scenarios.md must have the table above");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_read_back_exactly),
        cmocka_unit_test(defaults_follow_other_options),
        cmocka_unit_test(the_scale_follows_the_units),
        cmocka_unit_test(a_trace_sets_the_defaults),
        cmocka_unit_test(drafts_are_independent_and_layered),
        cmocka_unit_test(every_option_survives_saving),
        cmocka_unit_test(files_read_as_people_save_them),
        cmocka_unit_test(paths_are_relative_to_their_file),
        cmocka_unit_test(inputs_are_listed_and_replaced),
        cmocka_unit_test(bad_flags_name_their_cause),
        cmocka_unit_test(t2_checks_its_own_rule),
        cmocka_unit_test(bad_files_name_their_line),
        cmocka_unit_test(damaged_text_is_refused_or_stable),
        cmocka_unit_test(docs_list_the_options_of_the_code),
    };
    return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
