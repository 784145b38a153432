/* The launcher's parts that need no daemon: hosts files, placement, and the file mirror. */
#include "tests/support/testing.h"

#include <unistd.h>

#include "bench/run/launch/mirror.h"
#include "bench/run/launch/placement.h"

static GPtrArray *read_hosts(const char *text)
{
    GPtrArray *hosts = hosts_new();
    struct error error;
    if (!hosts_read(hosts, scratch_file("hosts", text), &error))
        fail_msg("%s", error.message);
    return hosts;
}

static void hosts_file_as_people_save_it(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) hosts = read_hosts("\xEF\xBB\xBF# lab's machines\r\n\r\n"
                                            "me@one.example\tMAIN, Servers=2 # it's fast\r\n"
                                            "[2001:db8::2];bots;address=[fd00::2]\r\n"
                                            "three bin=\"/opt/a b,#'c\"\r\n"
                                            "me@one.example servers = 3");
    assert_int_equal(hosts->len, 3);
    const struct host *one = hosts->pdata[0], *two = hosts->pdata[1], *three = hosts->pdata[2];
    assert_string_equal(one->name, "me@one.example");
    assert_true(one->main && !one->bots && !one->servers);
    assert_int_equal(one->fixed_servers, 5);
    assert_string_equal(two->name, "2001:db8::2");
    assert_string_equal(two->address, "fd00::2");
    assert_true(two->bots);
    assert_string_equal(three->bin, "/opt/a b,#'c");
}

static void bad_hosts_files_are_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"a\n-oProxyCommand=true\n", "hosts:2: '-oProxyCommand=true' is not a host"},
        {"-l@a", "is not a host"},
        {"me@-a", "is not a host"},
        {"@a", "is not a host"},
        {"'a b'", "is not a host"},
        {"$(a)", "is not a host"},
        {"a:2222", "a port belongs in your ssh configuration"},
        {"a b", "cannot understand 'b'"},
        {"a slots=4", "cannot understand 'slots=4'"},
        {"a servers=0", "from 1 to 1024"},
        {"a servers=2x", "from 1 to 1024"},
        {"a address=b:7", "with no port"},
        {"a address=b\na address=c", "hosts:2: this host already has address=b"},
        {"a main\n\nb main", "hosts:3: another host is already `main`"},
        {"a bin='x", "a quote is not closed"},
        {"# nothing\n", "names no host"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GPtrArray) hosts = hosts_new();
        struct error error;
        assert_false(hosts_read(hosts, scratch_file("hosts", CASES[i][0]), &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, CASES[i][1]);
    }
}

static void any_line_gives_safe_names_or_an_error(void **state)
{
    (void)state;
    static const char *const PIECES[] = {"a", "-", "@",    " ",   "'",        "\"",     "\\",
                                         "#", "[", "]",    ":",   "%",        "::",     "=",
                                         ",", "$", "\xff", "bin", "address=", "servers"};
    GRand *random = g_rand_new_with_seed(5);
    unsigned accepted = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) line = g_string_new("");
        for (int i = g_rand_int_range(random, 1, 8); i > 0; i--)
            g_string_append(line, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
        g_autoptr(GPtrArray) hosts = hosts_new();
        struct error error;
        if (!hosts_take_line(hosts, line->str, &error) || !hosts->len)
            continue;
        const char *name = ((struct host *)hosts->pdata[0])->name;
        assert_true(*name && *name != '-');
        assert_true(g_str_is_ascii(name) && !strpbrk(name, " '\"\\$=,#"));
        accepted++;
    }
    g_rand_free(random);
    assert_true(accepted > 500);
}

/* "SERVERS+BOTS" for each host, with a star on the main server's and then any pinned cores; or the error. */
static const char *place(const char *hosts_text, const char *cores, uint64_t descriptors,
                         struct scenario scenario)
{
    g_autoptr(GPtrArray) hosts = read_hosts(hosts_text);
    g_auto(GStrv) lists = g_strsplit(cores, " ", -1);
    for (guint i = 0; i < hosts->len; i++) {
        struct host *host = hosts->pdata[i];
        host->descriptor_limit = descriptors;
        g_auto(GStrv) threads = g_strsplit_set(cores, " ,", -1);
        host->usable_cores = g_strv_length(threads);
        for (char **list = lists; *list; list++)
            g_ptr_array_add(host->cores, g_strdup(*list));
    }
    scenario.bots_per_socket = MAX(scenario.bots_per_socket, 1);
    struct placement placement;
    struct error error;
    const bool placed = placement_deal(&placement, hosts, &scenario, &error) &&
                        placement_fit(&placement, &scenario, 0, &error);
    const char *text = placed ? "" : text_printf(" %s", error.message);
    for (unsigned i = 0; placed && i < hosts->len; i++) {
        const struct share *share = &placement.shares[i];
        text =
            text_printf("%s %s%u+%u", text, i == placement.main_host ? "*" : "", share->servers, share->bots);
        for (guint k = 0; share->own_cores && k < share->own_cores->len; k++)
            text = text_printf("%s[%s]", text, (char *)share->own_cores->pdata[k]);
        if (share->other_cores)
            text = text_printf("%s(%s)", text, share->other_cores);
    }
    placement_clear(&placement);
    return text + 1;
}

static void servers_and_bots_are_dealt_out(void **state)
{
    (void)state;
    static const struct {
        const char *hosts;
        uint32_t servers;
        const char *expected;
    } CASES[] = {
        {"a", 4, "*4+1"},
        {"a\nb", 4, "*4+0 0+1"},
        {"a\nb\nc\nd\ne", 7, "*3+0 2+0 2+0 0+1 0+1"},
        {"a\nb\nc\nd", 1, "*1+0 0+1 0+1 0+1"},
        {"a\nb main\nc", 2, "2+0 *0+0 0+1"},
        {"a bots\nb\nc", 4, "*0+1 2+0 2+0"},
        {"a servers=1\nb servers\nc servers\nd", 6, "*1+0 3+0 2+0 0+1"},
        {"a servers=4\nb servers=4 bots", 2, "*1+0 1+1"},
        {"a servers=3\nb bots", 4, "the hosts take 3 of the 4 servers; add `servers` to a line"},
        {"a servers", 4, "no host takes the bots; add `bots` to a line"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_string_equal(place(CASES[i].hosts, "0 1", 1024,
                                  (struct scenario){.servers = CASES[i].servers, .avatars = 100}),
                            CASES[i].expected);
}

static void a_server_that_leaves_makes_room(void **state)
{
    (void)state;
    struct timed_action actions[] = {{SECOND, ACTION_DRAIN, 1},
                                     {SECOND, ACTION_KILL, 1},
                                     {2 * SECOND, ACTION_ADD_SERVER},
                                     {3 * SECOND, ACTION_ADD_SERVER}};
    struct scenario scenario = {
        .servers = 2, .avatars = 10, .duration = 2 * SECOND, .actions = actions, .action_count = 4};
    assert_string_equal(place("a", "0 1", 1024, scenario), "*2+1");
    assert_string_equal(place("a servers\nb servers\nc", "0 1", 1024, scenario), "*1+0 1+0 0+1");
    scenario.duration = 4 * SECOND;
    assert_string_equal(place("a", "0 1", 1024, scenario), "*3+1");
    scenario.pin = true;
    assert_contains(place("a", "0 1", 1024, scenario), "pin needs 5 cores");
}

static void autoscale_has_seats_for_its_most(void **state)
{
    (void)state;
    struct scenario scenario = {.servers = 1, .avatars = 10, .autoscale = {1, 4}};
    assert_string_equal(place("a servers\nb servers\nc", "0 1", 1024, scenario), "*2+0 2+0 0+1");
    assert_contains(place("a servers=3\nb bots", "0 1", 1024, scenario), "the hosts take 3 of the 4 servers");
}

static void bots_spread_by_cores_and_descriptors(void **state)
{
    (void)state;
    const char *eight = "0 1 2 3 4 5 6 7";
    assert_string_equal(place("a", eight, 65536, (struct scenario){.servers = 2, .avatars = 9000}), "*2+6");
    assert_string_equal(place("a", eight, 65536, (struct scenario){.servers = 2, .avatars = 100}), "*2+1");
    assert_string_equal(place("a", "0", 1024, (struct scenario){.servers = 1, .avatars = 2000}), "*1+3");
    assert_string_equal(
        place("a", "0", 1024, (struct scenario){.servers = 1, .avatars = 2000, .bots_per_socket = 10}),
        "*1+1");
    assert_contains(
        place("a", "0", 1024, (struct scenario){.servers = 1, .avatars = 2000, .transport = TRANSPORT_TCP}),
        "limit of 1024 open files on a");
}

static void pin_gives_each_server_a_core(void **state)
{
    (void)state;
    struct scenario scenario = {.servers = 2, .avatars = 10, .pin = true};
    assert_string_equal(place("a", "0,4 1,5 2,6 3,7", 1024, scenario), "*2+1[0,4][1,5](2,6,3,7)");
    assert_string_equal(place("a", "0,2 1,3", 1024, scenario), "*2+1[0][2](1,3)");
    assert_string_equal(place("a\nb", "3 9", 1024, scenario), "*2+0[3][9] 0+1(3,9)");
    assert_contains(place("a", "0 1", 1024, scenario), "pin needs 3 cores on a");
    scenario.actions = &(struct timed_action){.action = ACTION_ADD_SERVER};
    scenario.action_count = 1;
    assert_contains(place("a", "0 1 2", 1024, scenario), "pin needs 4 cores on a");
}

static void receive_line(void *refusals, const char *line)
{
    struct error error;
    *(int *)refusals += !mirror_receive(scratch_path("copy"), "parts", line, &error);
}

static void mirror_follows_growth_and_replacement(void **state)
{
    (void)state;
    uv_loop_t loop;
    uv_loop_init(&loop);
    int ends[2], refusals = 0;
    assert_int_equal(pipe(ends), 0);
    struct reader *reader = reader_open(&loop, ends[0], receive_line, &refusals);
    struct writer *writer = writer_open(&loop, ends[1], NULL, NULL);
    struct mirror *mirror = mirror_new();
    assert_int_equal(chdir(scratch_path("")), 0);
    static const char *const STEPS[] = {
        "mkdir -p parts/s0 && : >parts/s0/empty && head -c 1000000 /dev/urandom >parts/s0/log",
        "head -c 70001 /dev/urandom >>parts/s0/log && echo a long first version >parts/report",
        "echo short >new && mv new parts/report",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        assert_int_equal(shell("%s", STEPS[i]).status, 0);
        mirror_scan(mirror, "parts");
        for (bool caught_up = false; !caught_up || writer_backlog(writer); uv_run(&loop, UV_RUN_NOWAIT)) {
            struct error error;
            assert_true(mirror_send(mirror, writer, &caught_up, &error));
            assert_true(writer_backlog(writer) < 400000);
        }
        reader_drain(reader);
        assert_int_equal(shell("diff -r parts copy/parts").status, 0);
    }
    mirror_send_text(writer, "parts/../summary.json", "x");
    mirror_send_text(writer, "partsX/a", "x");
    writer_line(writer, MIRROR_MARK "-1 parts/a eA==");
    reader_drain(reader);
    assert_int_equal(refusals, 3);
    assert_string_equal(shell("ls copy").out, "parts\n");
    mirror_free(mirror);
    reader_close(reader);
    writer_close(writer);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_file_as_people_save_it),
        cmocka_unit_test(bad_hosts_files_are_refused),
        cmocka_unit_test(any_line_gives_safe_names_or_an_error),
        cmocka_unit_test(servers_and_bots_are_dealt_out),
        cmocka_unit_test(a_server_that_leaves_makes_room),
        cmocka_unit_test(autoscale_has_seats_for_its_most),
        cmocka_unit_test(bots_spread_by_cores_and_descriptors),
        cmocka_unit_test(pin_gives_each_server_a_core),
        cmocka_unit_test(mirror_follows_growth_and_replacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
