/* Reports and their figures, checked against the files and the evaluator that they come from. */
#include "bench/pages/replay/packed.h"
#include "bench/pages/report/eval_series.h"
#include "bench/pages/report/figure.h"
#include "bench/pages/report/html.h"
#include "bench/pages/report/print.h"
#include "bench/support/output/fields.h"
#include "bench/support/output/readable.h"
#include "tests/support/testing.h"

#define WORLD \
    "--servers 3 --avatars 120 --warmup 0 --duration 12s --delay 3ms --jitter 2ms --log-resolution 0"

static const char *must(struct outcome outcome)
{
    if (outcome.status)
        fail_msg("exit status %d: %s", outcome.status, outcome.err);
    return outcome.out;
}

static const char *text_of(const char *name)
{
    return file_text(scratch_path(name));
}

static json_t *document_in(const char *folder)
{
    const char *start = strstr(text_of(text_printf("%s/report.html", folder)), "application/json\">");
    assert_non_null(start);
    start = strchr(start, '>') + 1;
    return parse_json(text_printf("%.*s", (int)(strstr(start, "</script>") - start), start));
}

static json_t *replay_in(const char *folder)
{
    json_t *section, *block;
    size_t index, at;
    json_t *sections = json_at(document_in(folder), "sections");
    json_array_foreach (sections, index, section)
        json_array_foreach (json_at(section, "blocks"), at, block)
            if (field_at(block, "replay"))
                return field_at(block, "replay");
    return NULL;
}

static int simulate(void **state)
{
    (void)state;
    return shell("dve sim " WORLD " --at 5s:kill:s1 --out run").status;
}

static void numbers_are_rounded_for_people(void **state)
{
    (void)state;
    static const struct {
        double number;
        const char *text;
    } CASES[] = {{0, "0"},
                 {-0.0, "0"},
                 {12, "12"},
                 {0.5, "0.500"},
                 {99.96, "100"},
                 {999.5, "1,000"},
                 {-1234567, "-1,234,567"},
                 {0.00002, "2.00e-05"},
                 {NAN, "\u2013"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_string_equal(readable(CASES[i].number).text, CASES[i].text);
    assert_string_equal(readable_bytes(1250000).text, "1.25 MB");
}

static void one_seed_gives_one_report_and_it_can_be_rebuilt(void **state)
{
    (void)state;
    must(shell("dve sim " WORLD
               " --at 5s:kill:s1 --out again && diff -r run again && rm -r again/report.html "
               "again/figures && dve report again && diff -r run again"));
}

static void rates_add_up_to_the_series(void **state)
{
    (void)state;
    const double counted = strtod(
        must(shell("awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } "
                   "NR > 1 && $1 > 0 && $1 <= 12 { n += $at[\"records\"] } END { print n }' run/series.csv")),
        NULL);
    const double drawn = strtod(
        must(shell("awk -F, '$1 == \"all records\" { n += $3 } END { print n }' run/figures/sync.csv")),
        NULL);
    assert_true(counted > 100);
    assert_near(drawn, counted, 0.01 * counted);
    assert_contains(text_of("run/figures/avatars.csv"), "\ns1,4,40,,\n");
    assert_contains(text_of("run/figures/avatars.csv"), "\ns1,8,,,\n");
}

static void the_last_frame_has_the_evaluators_links(void **state)
{
    (void)state;
    static const char *const NEIGHBOURS[] = {"circle:0.2", "nearest:4", "hybrid:6:0.1"};
    must(shell("dve gen --avatars 150 --servers 5 --movement hpa --duration 20s --out moved"));
    for (size_t i = 0; i < G_N_ELEMENTS(NEIGHBOURS); i++) {
        json_t *summary = shell_json(
            "dve eval moved --alloc random,capped --neighbours %s --json --out links%zu", NEIGHBOURS[i], i);
        json_t *frames = json_at(replay_in(text_printf("links%zu", i)), "frames");
        json_t *frame = json_array_get(frames, json_array_size(frames) - 1);
        g_autoptr(GArray) ends = unpack_numbers(json_at(frame, "links"));
        for (int view = 0; view < 2; view++) {
            json_t *final = json_at(summary, text_printf("allocations.%d.final", view));
            g_autoptr(GArray) owners = unpack_numbers(json_at(frame, text_printf("views.%d.owners", view)));
            double crossing = 0;
            for (guint at = 0; at < ends->len; at += 2)
                crossing += g_array_index(owners, uint16_t, g_array_index(ends, uint16_t, at)) !=
                            g_array_index(owners, uint16_t, g_array_index(ends, uint16_t, at + 1));
            assert_near(crossing, number_at(final, "interserver_links"), 0);
            assert_near(ends->len / 2.0 - crossing, number_at(final, "intraserver_links"), 0);
        }
    }
}

static void a_frame_follows_leaves_rejoins_and_dead_servers(void **state)
{
    (void)state;
    scratch_file(
        "life.log",
        "0 s0 create server 1\n0 s1 create server 1\n0 c1 create client 0 0\n0 c2 create client 1 0\n"
        "0 c1 assign s0\n0 c2 assign s1\n1 s1 destroy\n2 c1 destroy\n3 c1 create client 5 5\n"
        "3 s1 create server 1\n4 c1 assign s1\n4 c2 assign s1\n");
    static const char *const CAPTIONS[] = {
        "2 avatars on 2 servers; 1 of 1", "1 avatar on 1 server, 1 on none",
        "0 avatars on 1 server, 1 on none", "0 avatars on 2 servers, 2 on none", "2 avatars on 2 servers"};
    must(shell("dve eval life.log --neighbours circle:2 --out life"));
    json_t *frames = json_at(replay_in("life"), "frames");
    assert_int_equal(json_array_size(frames), G_N_ELEMENTS(CAPTIONS));
    for (size_t i = 0; i < G_N_ELEMENTS(CAPTIONS); i++)
        assert_contains(json_string_value(json_at(frames, text_printf("%zu.views.0.caption", i))),
                        CAPTIONS[i]);
    assert_true(json_is_true(json_at(frames, "4.views.0.servers.1.overfull")));
}

static void a_large_world_is_sampled_and_says_so(void **state)
{
    (void)state;
    must(shell("dve gen --avatars 12000 --servers 500 --world 9 --duration 2s --out large && dve eval large "
               "--alloc grid --out sampled"));
    json_t *replay = replay_in("sampled");
    g_autoptr(GArray) owners = unpack_numbers(json_at(replay, "frames.0.views.0.owners"));
    assert_in_range(owners->len, 2800, 3200);
    assert_contains(json_string_value(json_at(replay, "sampling")), "25% of the avatars");
    assert_contains(json_string_value(json_at(replay, "frames.0.views.0.caption")),
                    "12,000 avatars on 500 servers");
}

static void a_long_series_keeps_even_rows_and_its_last(void **state)
{
    (void)state;
    must(shell(
        "mkdir long && awk 'BEGIN { print "
        "\"time,current_cost,total_cost,interserver_links,intraserver_links,overfull_clients,clients\"; "
        "for (t = 0; t <= 2345; t++) print t \",1,\" t \",0,0,0,\" (t == 7 ? 99 : 1) }' >long/series.csv"));
    g_autofree struct eval_series *series = g_new(struct eval_series, 1);
    struct error error;
    assert_true(eval_series_read(scratch_path("long"), series, &error));
    assert_int_equal(series->count, 2345 / 8 + 2);
    for (size_t i = 0; i < series->count; i++)
        assert_near(series->rows[i][EVAL_TIME], fmin(8.0 * (double)i, 2345), 0);
    assert_near(series->peak_clients, 99, 0);
}

static void gnuplot_prints_every_figure_from_any_folder(void **state)
{
    (void)state;
    if (shell("command -v gnuplot").status)
        skip();
    must(shell("dve eval run --alloc random,refine --out printed"));
    const struct outcome outcome = shell("gnuplot run/figures/*.gp && cd printed/figures && gnuplot *.gp");
    assert_string_equal(outcome.err, "");
    must(shell("for script in run/figures/*.gp printed/figures/*.gp; do head -c 5 ${script%%.gp}.pdf | grep "
               "-q PDF- || exit 1; done"));
}

static void any_name_stays_text(void **state)
{
    (void)state;
    static const char NAME[] = "=`touch ran`'''\"; system('touch ran') #%s\n</script>@x\xff\\";
    struct page page;
    struct error error;
    page_open(&page);
    page_title(&page, "kind", "%s", NAME);
    page_section(&page, NAME);
    json_t *figure = page_figure(&page, &(struct figure){"odd", NAME, LAYOUT_ROWS, {NAME, NAME}});
    json_t *series = figure_series(figure, NAME, palette_colour(0), STROKE_BARS);
    figure_mark(figure, 2, "'s-Hertogenbosch");
    figure_series(figure, "empty", palette_colour(1), STROKE_DOTS);
    figure_mark(figure, 1, NAME);
    for (int i = 0; i < 2; i++) {
        figure_category(figure, NAME);
        series_value(series, i ? NAN : 7, 6, 9);
    }
    g_autofree char *html = html_of_page(page.document);
    assert_null(strstr(html, "</script>@x"));
    assert_true(print_figures(page.figures, scratch_path("odd"), &error));
    page_clear(&page);
    g_auto(GStrv) rows = g_strsplit(text_of("odd/figures/odd.csv"), "\n", -1);
    assert_int_equal(g_strv_length(rows), 4);
    assert_true(g_str_has_prefix(rows[1], "\"'=`touch") && g_str_has_suffix(rows[1], "\",7,6,9"));
    assert_true(g_str_has_suffix(rows[2], "\",,,"));
    assert_contains(text_of("odd/figures/odd.gp"), "not measured");
    if (shell("command -v gnuplot").status)
        skip();
    assert_string_equal(must(shell("cd odd/figures && gnuplot odd.gp 2>&1 && ls")),
                        "odd.csv\nodd.gp\nodd.pdf\n");
}

/* Each allocation uses other servers of the hundred, so no one row of headings fits both. */
static void loads_are_tabled_only_for_few_servers(void **state)
{
    (void)state;
    must(shell("dve gen --avatars 6 --servers 100 --duration 4s --out sparse && "
               "dve eval sparse --alloc bisect,random --out many && dve eval run --alloc random --out few"));
    assert_null(strstr(text_of("many/report.html"), "Clients on each server"));
    assert_contains(text_of("few/report.html"), "Clients on each server");
}

static void a_missed_requirement_leads_the_page(void **state)
{
    (void)state;
    assert_int_equal(shell("dve sim " WORLD " --require 'last_ack_ms.p99<1' --out strict").status, 3);
    assert_string_equal(json_string_value(json_at(document_in("strict"), "verdict.tone")), "bad");
    assert_contains(json_string_value(json_at(document_in("strict"), "verdict.remarks.0.text")),
                    "p99<1 is missed");
    assert_int_equal(shell("dve compare --eval run --vary alloc=random,bisect --repeat 1 --require "
                           "'cost.total<1' --out compared")
                         .status,
                     3);
    assert_string_equal(json_string_value(json_at(document_in("compared"), "verdict.tone")), "bad");
}

static void a_report_does_without_logs_avatars_or_a_second_reading(void **state)
{
    (void)state;
    must(shell("cp -r run bare && rm bare/*.log && dve report bare"));
    assert_null(replay_in("bare"));
    assert_contains(text_of("bare/report.html"), "There is no arena replay");
    must(shell("dve sim --avatars 0 --duration 1s --out nobody"));
    assert_string_equal(json_string_value(json_at(document_in("nobody"), "tiles.0.value")), "\u2013");
    must(shell("cat run/state.log | dve eval /dev/stdin --servers 2 --capacity 70 --alloc capped "
               "--neighbours circle:0.1 --out piped"));
    assert_null(replay_in("piped"));
}

#define PLAYERS \
    "--avatars 60 --servers 2 --world 300 --aoi 80 --movement roam --speed 20 --move-period 200ms --warmup " \
    "1s " \
    "--duration 3s --sync interest "

static double number_from(const char *command)
{
    return strtod(must(shell("%s", command)), NULL);
}

/* In a world this small and short, every picture that is scored is also kept. */
static void the_kept_pictures_agree_with_the_scores(void **state)
{
    (void)state;
    json_t *view =
        json_at(shell_json("dve sim " PLAYERS "--avatars 6 --world 120 --duration 2s --delay 100ms "
                           "--extrapolate off --json --out six"),
                "view");
    const double error =
        number_from("awk -F, 'NR > 1 && $5 && $9 != \"\" { n++; sum += sqrt(($7 - $9)^2 + ($8 - $10)^2) } "
                    "END { print sum / n }' six/pictures.csv");
    const double known = number_from(
        "awk -F, 'NR > 1 && $5 { n++; seen += $9 != \"\" } END { print seen / n }' six/pictures.csv");
    assert_near(error, number_at(view, "position_error.mean"), 0.02 * error);
    assert_near(known, number_at(view, "known_share"), 0.01);
    assert_near(
        number_from("awk -F, '$2 == $4 { x = $7; y = $8; next } NR > 1 && $7 != \"\" && "
                    "$5 != (($7 - x)^2 + ($8 - y)^2 <= 80^2) { n++ } END { print n + 0 }' six/pictures.csv"),
        0, 0);
    assert_near(number_from("awk -F, '$2 == 99 { print $4 }' six/percentiles.csv"),
                number_at(view, "position_error.p99"), 1e-6);
}

static void the_kept_pictures_are_few_in_any_crowd(void **state)
{
    (void)state;
    must(shell("dve sim --avatars 200 --servers 1 --aoi 2 --duration 6s --out crowd"));
    assert_near(
        number_from(
            "awk -F, 'NR > 1 { rows[$1, $2]++ } END { for (p in rows) if (rows[p] > most) most = rows[p]; "
            "print most }' crowd/pictures.csv"),
        81, 0);
    assert_in_range(number_from("awk -F, '$2 == $4 && $3 == 199' crowd/pictures.csv | wc -l"), 6, 6 * 40);
}

/* An update goes from its mover to the one server, and on to the observer. */
static void a_far_site_waits_longer_by_its_own_way(void **state)
{
    (void)state;
    scratch_file("two.csv", ",near,far\nnear,0,200\nfar,200,0\n");
    must(shell("dve sim --avatars 40 --servers 1 --aoi 2 --duration 4s --sites two.csv --server-sites near "
               "--out sited"));
    json_t *sites = json_at(parse_json(text_of("sited/sites.json")), "sites");
    assert_string_equal(json_string_value(json_at(sites, "0.name")), "far");
    assert_near(number_at(sites, "0.observers"), 20, 0);
    assert_near(number_at(sites, "0.delay_ms"), 100 * 19.0 / 39 + 100, 0.01);
    assert_near(number_at(sites, "1.delay_ms"), 100 * 20.0 / 39, 0.01);
    assert_near(number_at(sites, "1.known_share"), 1, 0);
}

#define LONG_NAME "A site whose name leaves too little room for all the columns beside it"

static void the_summary_leads_with_the_verdict_and_fits_a_terminal(void **state)
{
    (void)state;
    static const struct {
        const char *options, *start, *has, *lacks;
    } CASES[] = {
        {"--delay 10ms", "Valid run. All 900 moves completed.\n", "ASR, the average system response", "CPU"},
        {"--delay 10ms --replication snapshot", "Valid run.", "until a snapshot confirms it", "ASR"},
        {"--work 20ms --at 2s:kill:s1", "Valid, overloaded.", "\nWarning: s1 was killed at 2 s", "Response"},
        {"--work 1ms --loss 9% --hold 5ms --sites azure --server-sites 'Australia Southeast,Germany West "
         "Central' "
         "--class 'thirty_one_letters_in_this_name share=50% delay=123ms'",
         "Valid, with losses.", "s1 in Germany West Central", "Shed"},
        {"--work 1ms --sites long.csv", "Valid", " Deliveries\n", "Response"},
    };
    scratch_file("long.csv", ",b," LONG_NAME "\nb,0,10\n" LONG_NAME ",10,0\n");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *text = must(shell("dve sim " PLAYERS "%s --out told%zu", CASES[i].options, i));
        assert_true(g_str_has_prefix(text, CASES[i].start));
        assert_contains(text, CASES[i].has);
        assert_null(strstr(text, CASES[i].lacks));
        assert_true(g_regex_match_simple("Busiest server +s[01] ", text, 0, 0));
        assert_false(g_regex_match_simple(".{101}", text, 0, 0));
    }
}

static void bad_folders_are_refused_and_left_alone(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"rm summary.json", "has no summary.json"},
        {"sed -i 's/\"format\": 1/\"format\": 2/' summary.json", "reads up to format 1"},
        {"echo '{\"format\": 1, \"kind\": \"other\"}' >summary.json", "no kind"},
        {"truncate -s 40 summary.json", "summary.json:"},
        {"sed -i '3s/^/x/' series.csv", "series.csv:3"},
        {"rm scenario.ini", "scenario.ini"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const struct outcome outcome =
            shell("cp -r run bad%zu && cd bad%zu && %s && dve report .", i, i, CASES[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, CASES[i][1]);
        must(shell("cmp run/report.html bad%zu/report.html", i));
    }
    assert_int_equal(shell("dve report nowhere").status, 2);
    assert_int_equal(
        shell("dve sim --watch-port 70000 --out never || { status=$?; test ! -e never && exit $status; }")
            .status,
        2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_rounded_for_people),
        cmocka_unit_test(one_seed_gives_one_report_and_it_can_be_rebuilt),
        cmocka_unit_test(rates_add_up_to_the_series),
        cmocka_unit_test(the_last_frame_has_the_evaluators_links),
        cmocka_unit_test(a_frame_follows_leaves_rejoins_and_dead_servers),
        cmocka_unit_test(a_large_world_is_sampled_and_says_so),
        cmocka_unit_test(a_long_series_keeps_even_rows_and_its_last),
        cmocka_unit_test(gnuplot_prints_every_figure_from_any_folder),
        cmocka_unit_test(any_name_stays_text),
        cmocka_unit_test(loads_are_tabled_only_for_few_servers),
        cmocka_unit_test(a_missed_requirement_leads_the_page),
        cmocka_unit_test(a_report_does_without_logs_avatars_or_a_second_reading),
        cmocka_unit_test(the_kept_pictures_agree_with_the_scores),
        cmocka_unit_test(the_kept_pictures_are_few_in_any_crowd),
        cmocka_unit_test(a_far_site_waits_longer_by_its_own_way),
        cmocka_unit_test(the_summary_leads_with_the_verdict_and_fits_a_terminal),
        cmocka_unit_test(bad_folders_are_refused_and_left_alone),
    };
    return cmocka_run_group_tests(tests, simulate, NULL);
}
