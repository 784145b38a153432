#include <unistd.h>

#include "bench/offline/import/import.h"
#include "common/base/rng.h"
#include "common/log/reader.h"
#include "tests/support/testing.h"

#define HEADER "time,id,x,y\n"
#define LIST(...) ((char *[]){__VA_ARGS__, NULL})
#define GPX(tracks) "<gpx><trk><trkseg>" tracks "</trkseg></trk></gpx>\n"
#define FIX(place, time) "<trkpt " place "><time>2024-03-01T09:" time "</time></trkpt>"
#define FCD(steps) "<fcd-export>" steps "</fcd-export>\n"
#define NODE "$node_(0) set X_ 0\n$node_(0) set Y_ 0\n"
#define BY_NUMBER .columns = "time=1,id=2,x=3,y=4"

struct example {
    const char *text;
    const char *expected; /* the logfile after its first line, or part of the error */
    struct import_options options;
    const char *warning;
};

struct result {
    bool done;
    const char *text, *warnings;
};

static const char *output_path(void)
{
    return scratch_path("state.log");
}

static struct result run(const char *text, struct import_options options)
{
    /* A form feed starts another file. */
    g_auto(GStrv) texts = g_strsplit(text, "\f", 3);
    const char *paths[4] = {scratch_file("trace", *texts ? *texts : "")};
    for (size_t i = 1; i < g_strv_length(texts); i++)
        paths[i] = scratch_file(text_printf("trace%zu", i + 1), texts[i]);
    options.inputs = (char *const *)paths;
    options.output = output_path();
    unlink(options.output);
    struct import_summary summary;
    struct error error;
    struct result result = {.done = import_trace(&options, &summary, &error), .warnings = ""};
    for (unsigned i = 0; i < summary.warnings->len; i++)
        result.warnings = text_printf("%s%s\n", result.warnings, (char *)summary.warnings->pdata[i]);
    import_summary_free(&summary);
    assert_int_equal(access(options.output, F_OK) == 0, result.done);
    assert_true(result.done || error.status == STATUS_BAD_INPUT);
    result.text =
        result.done ? strchr(file_text(options.output), '\n') + 1 : text_printf("%s", error.message);
    return result;
}

/* Examples with no result of their own must give `usual`. */
static void assert_imports(const struct example *examples, size_t count, const char *usual)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        const struct result result = run(example->text, example->options);
        if (strcmp(result.text, example->expected ? example->expected : usual) != 0 ||
            (example->warning ? !strstr(result.warnings, example->warning) : *result.warnings))
            fail_msg("\n%s\ngave\n%s\n%s", example->text, result.text, result.warnings);
    }
}

static const char WALK[] = "0 c0 create client 1.5 -2 # a\n0.5 c0 update 1234.25 4\n0.5 c0 destroy\n";

static const struct example SAME_WALK[] = {
    {.text = HEADER "0,a,1.5,-2\n0.5,a,1234.25,4\n"},
    {.text = "\xef\xbb\xbfY, X ,ID,Time\r\n4,1.23425e3, a ,5E-1\r\n\r\n,,,\r\n-2,+1.5,\"a\",0\r\n"},
    {.text = "sep=;\nWalk, 1 May\n\nt;name;x;y;\n0;a;1,5;-2;\n0,5;a;1.234,25;4;\n"},
    {.text = "t\tid\tx\ty\n0\ta\t1,5\t\xe2\x88\x92"
             "2\n0,5\ta\t1\xc2\xa0"
             "234,25\t4\n"},
    {.text = "t\tid\t\tx\ty\n0\t\ta\t1.5\t-2\n0.5\ta\t\t\t1234.25\t4\n"},
    {.text = "t (s)  id  x (m)  y (m)\n 0  a  1,5  -2\n 0,5  a  1234,25  4\n"},
    {.text = HEADER "s,,m,m\n0,a,1.5,-2\n" HEADER "---,---,---,---\n0.5,a,\"1,234.25\",4\n0.5,b,NaN,NA\n"},
    {.text = "# 25 fps\n# id frame x/m y/m z/m\na\t0\t1.5\t-2\t1.7\na\t5\t1234.25\t4\t1.8\n",
     .options = {.time_unit = 100 * MILLISECOND}},
    {.text = "# id,time,x,y,z\ntime,id,x,y,note\n0,a,1.5,-2,\"two\nlines\"\n0.5,a,1234.25,4\n"},
    {.text = "#,time_ms,player_id,name,pos.x,pos.y\n1,0,a,Al,1.5,-2\n2,500,a,Al,1234.25,4\n"},
    {.text = "0 a 1.5 -2\n0.5 a 1234.25 4\n", .options = {BY_NUMBER}},
    {.text = "Zeit;Wer;Ost;Nord\n0;a;1,5;-2\n0,5;a;1234,25;4\n",
     .options = {.columns = "time=zeit,id=Wer,x=3,y=4"}},
    {.text = HEADER "2024-05-01T23:59:59.75Z,a,1.5,-2\n2024-05-02T05:30:00.25+05:30,a,1234.25,4\n"},
    {.text = HEADER "2024/05/01 12:00 UTC,a,1.5,-2\n20240501T120000.5Z,a,1234.25,4\n"},
    {.text = "date time id x y\n2024-02-29 23:59:59,5 a 1.5 -2\n2024-03-01 00:00:00 a 1234.25 4\n"},
    {.text = "date,time,id,x,y\n2024-12-31,23:59:59.5,a,1.5,-2\n2025-01-01,0:00:00,a,1234.25,4\n"},
    {.text = HEADER "31/12/2024 23:59:59.5,a,1.5,-2\n01/01/2025 00:00,a,1234.25,4\n"},
    {.text = HEADER "1/1/25 12:00 AM,a,1234.25,4\n12/31/24 11:59:59.5 PM,a,1.5,-2\n"},
    {.text = HEADER "13/05/2024 0:00,a,1234.25,4\n12/05/2024 23:59:59.5,a,1.5,-2\n"},
    {.text = HEADER "5/12/2024 23:59:59.5,a,1.5,-2\n5/13/2024 0:00,a,1234.25,4\n"},
    {.text = HEADER "01/02/2024 23:59:59.5,a,1.5,-2\n02/02/2024 0:00,a,1234.25,4\n",
     .options = {.date_order = "dmy"}},
    {.text = HEADER "02/01/2024 23:59:59.5,a,1.5,-2\n02/02/2024 0:00,a,1234.25,4\n",
     .options = {.date_order = "mdy"}},
    {.text = HEADER "13 May 2024 11:59:59.5 am,a,1.5,-2\n\"Monday, May 13, 2024 12:00 PM\",a,1234.25,4\n"},
    {.text = "date;time;id;x;y\n30-Apr-24;23:59:59,5;a;1,5;-2\n01-May-24;0:00;a;1234,25;4\n"},
    {.text = "date time id x y\n13.5.2024 9:59:59,5 a 1,5 -2\n13.5.2024 10:00:00 a 1234,25 4\n"},
    {.text = "t,id,player,x,y\n0,a,Al,1.5,-2\n0.5,a,Al,1234.25,4\n"},
    {.text = "t,id,x,y,lat,lon\n0,a,1.5,-2,60,10\n0.5,a,1234.25,4,60,11\n"},
    {.text = "t,id,lat,lng\n0,a,-2,1.5\n0.5,a,4,1234.25\n", .options = {.coordinates = "plane"}},
    {.text = HEADER "0,a,1.5,-2\n\fy;x;id;t\n4;1234,25;a;0,5\n"},
    {.text = "t,id,x,y,map\n0,a,1.5,-2,m\n0.5,a,1234.25,4,m\n\fmap,t,id,x,y\nn,0,b,0,0\n",
     .options = {.where = LIST("map=m")}},
    {.text = HEADER "0,a,1.5,-2\n0,NA,0,0\n0.5,a,1234.25,4\n", .warning = "trace:3: rows with no id"},
    {.text = HEADER "9:59:59.5,a,1.5,-2\n10:00:00,a,1234.25,4\n"},
    {.text = HEADER "1714564800.123456789,a,1.5,-2\n1714564800.623456789,a,1234.25,4\n"},
    {.text = HEADER "1714564800001,a,1.5,-2\n1714564800501,a,1234.25,4\n"},
    {.text = HEADER "1714564800000000001,a,1.5,-2\n1714564800500000001,a,1234.25,4\n"},
    {.text = HEADER "0,a,1.5,-2\n0.5,a,1234.25,4\n0,a,1.5,-2\n"},
    {.text = "t,id,x,y,z\n0,a,1.5,0,-2\n0.5,a,1234.25,0,4\n", .options = {.columns = "y=z"}},
    {.text = "t,id,x,y,map,level\n0,a,1.5,-2,1,7\n0,b,0,0,2,7\n0.5,a,1234.25,4,1.0,8\n",
     .options = {.where = LIST("map=1")}},
    {.text = "t,id,x,y,zone\n0,a,1.5,-2,n\n0.5,a,1234.25,4,s\n", .options = {.merge = LIST("zone")}},
    {.text = "t,id,x,y,map,zone\n0,a,1.5,-2,1,n\n0.5,a,1234.25,4,1,s\n", .warning = "parts of one map"},
    {.text = HEADER "0,a,1.5,-2\n0.5,a,1234.25,4\n1,a,12", .warning = "trace:4: the last line is cut off"},
    {.text = HEADER "0,a,1.5,-2\n0.5,a,1234.25,4\n1,\"a", .warning = "trace:4: the last line is cut off"},
    {.text = HEADER "0,a,1.5,-2\n0.5,a,1234.25,4", .warning = "trace:3: the last line has no line end"},
    {.text = HEADER "0,a,1.5,-2\n#0.2,a,0,0\n0.5,a,1234.25,4\n", .warning = "trace:3: this line"},
    {.text = "area,0,0,9,9\n" HEADER "0,a,1.5,-2\n0.5,a,1234.25,4\n", .warning = "taken for a title"},
    {.text = "time (millisecond),id,x,y\n0,a,1.5,-2\n500,a,1234.25,4\n"},
    {.text = "time (beats),id,x,y\n0,a,1.5,-2\n0.5,a,1234.25,4\n", .warning = "unit of 'time (beats)'"},
};

static void a_table_reads_the_same_however_it_was_saved(void **state)
{
    (void)state;
    assert_imports(SAME_WALK, G_N_ELEMENTS(SAME_WALK), WALK);
}

static const struct example VISITS[] = {
    {.text = HEADER "5,a,0,0\n6,a,1,0\n7,a,2,0\n17,a,3,0\n28,a,4,0\n29,a,5,0\n",
     .expected =
         "5 c0 create client 0 0 # a\n6 c0 update 1 0\n7 c0 update 2 0\n17 c0 update 3 0\n17 c0 destroy\n"
         "28 c0 create client 4 0 # a\n29 c0 update 5 0\n29 c0 destroy\n"},
    {.text = HEADER "-1,a,0,0\n2,a,1,0\n",
     .options = {.gap = 2 * SECOND},
     .expected = "-1 c0 create client 0 0 # a\n-1 c0 destroy\n2 c0 create client 1 0 # a\n2 c0 destroy\n"},
    {.text = "t,id,event,x,y\n0,a,Log in,0,0\n1,a,LOGOUT,1,0\n2,a,move,2,0\n3,a,player_login\n4,a,move,4,0\n"
             "5,a,login,,\n5,a,logout,,\n6,a,move,6,0\n7,0,logout,,\n",
     .expected = "0 c0 create client 0 0 # a\n1 c0 update 1 0\n1 c0 destroy\n2 c0 create client 2 0 # a\n"
                 "2 c0 destroy\n4 c0 create client 4 0 # a\n6 c0 update 6 0\n6 c0 destroy\n"},
    {.text = "t,id,event,map,x,y\n0,a,move,m,0,0\n1,a,logout,,,\n2,a,move,m,2,0\n",
     .options = {.where = LIST("map=m")},
     .expected = "0 c0 create client 0 0 # a\n0 c0 destroy\n2 c0 create client 2 0 # a\n2 c0 destroy\n"},
    {.text = "t,id,map,x,y\n0,a,m,0,0\n1,a,n,9,9\n2,a,m,2,0\n2,a,n,9,9\n3,a,m,3,0\n",
     .options = {.where = LIST("map=m")},
     .expected = "0 c0 create client 0 0 # a\n0 c0 destroy\n2 c0 create client 2 0 # a\n3 c0 update 3 0\n3 "
                 "c0 destroy\n"},
    {.text = "t,id,match,x,y\n0,a,1,0,0\n2,a,1,2,0\n1,a,2,9,9\n",
     .options = {.where = LIST("match=1")},
     .expected = "0 c0 create client 0 0 # a\n2 c0 update 2 0\n2 c0 destroy\n"},
    {.text = HEADER "0,a,\"1,210.5\",0\n1,a,\"1,213\",0\n",
     .expected = "0 c0 create client 1210.5 0 # a\n1 c0 update 1213 0\n1 c0 destroy\n"},
    {.text = HEADER "0,a,0,0\n1,a,0,0\n2,a,0,0\n3,a,0,0\n0,b,1,1\n30,b,1,1\n60,b,1,1\n",
     .expected = "0 c0 create client 0 0 # a\n0 c1 create client 1 1 # b\n0 c1 destroy\n1 c0 update 0 0\n2 "
                 "c0 update 0 0\n"
                 "3 c0 update 0 0\n3 c0 destroy\n30 c1 create client 1 1 # b\n30 c1 destroy\n60 c1 create "
                 "client 1 1 # b\n60 c1 destroy\n",
     .warning = "'b' reports so rarely"},
    {.text = HEADER "0,a,2,0\n0,a,1,0\n1,a,0,0\n",
     .expected = "0 c0 create client 2 0 # a\n0 c0 update 1 0\n1 c0 update 0 0\n1 c0 destroy\n",
     .warning = "line 2 and line 3 put 'a' in two places"},
    {.text = "t;id;x;y\n0;a;1.234;987\n1.000;a;1;2\n",
     .options = {.decimal = "comma", .time_unit = SECOND},
     .expected = "0 c0 create client 1234 987 # a\n1000 c0 update 1 2\n1000 c0 destroy\n"},
};

static void clients_join_and_leave_and_never_glide(void **state)
{
    (void)state;
    assert_imports(VISITS, G_N_ELEMENTS(VISITS), "");

    const char *two_games = "t,id,map,x,y\n";
    for (int t = 0; t < 40; t++)
        two_games = text_printf("%s%d,1,%c,%d,0\n", two_games, t, "mn"[t % 2], t);
    const struct result result = run(two_games, (struct import_options){.where = LIST("map=m")});
    assert_contains(result.warnings, "two maps at once");
    assert_string_equal(strstr(result.text, "destroy"), "destroy\n");
}

static void rounds_that_restart_the_clock_are_not_shuffled_together(void **state)
{
    (void)state;
    const char *rounds = "round,t,id,x,y\n", *by_event = "round,t,id,x,y\n";
    for (int row = 0; row < 40; row++) {
        const int round = row / 20;
        const double time = row % 20 + round / 2.0;
        rounds = text_printf("%s%d,%g,a,%g,%d\n", rounds, round, time, time, 200 * round);
        by_event = text_printf("%s%d,%g,a,%g,0\n", by_event, round, time, time);
    }
    assert_contains(run(rounds, (struct import_options){0}).text, "the times start again");
    assert_true(run(rounds, (struct import_options){.where = LIST("round=1")}).done);
    assert_contains(run(by_event, (struct import_options){0}).text, "0.5 c0 update 0.5 0\n1 c0 update 1 0\n");
}

static const char PAIR[] = "0 c0 create client 1 2 # 1\n0 c1 create client 3 4 # 2\n0 c1 destroy\n"
                           "1 c0 update 5 6\n1 c0 destroy\n";
#define PAIR_ROWS "0,1,2,3,4\n1,5,6,,\n"

static const struct example SAME_PAIR[] = {
    {.text = "t,x1,y1,x2,y2\n" PAIR_ROWS},
    {.text = "Match 7\n\nTime (s),1_X (m),1_Y (m),2_X (m),2_Y (m)\n0,1,2,3,4\n1,5,6\n"},
    {.text = "t,x1,y1,x2,y2,note\n0,1,2,3,4,a\n1,5,6,,,b\n", .options = {.format = "wide"}},
    {.text = "t,x,y,x,y\n" PAIR_ROWS},
    {.text = "t,y,x,y,x\n0,2,1,4,3\n1,6,5,NaN,NaN\n"},
    {.text = "t,x1,x2,y1,y2\n0,1,3,2,4\n1,5,,6,\n"},
    {.text = "t,1,,2,\n,x,y,x,y\n" PAIR_ROWS},
    {.text = "t,1,,2,\n,y,x,y,x\n0,2,1,4,3\n1,6,5,,\n"},
    {.text = "t,x1,y1,vx1,vy1,x2,y2\n0,1,2,9,9,3,4\n1,5,6,9,9,,\n", .warning = "'vx1' and any like it"},
    {.text = "t,x1,y1,z1,x2,y2,z2\n0,1,0,2,3,0,4\n1,5,0,6,,,\n", .options = {.columns = "y=z"}},
    {.text = "id,t,x1,y1,x2,y2\n1,0,1,2,3,4\n2,1,5,6,,\n", .options = {.format = "wide"}},
    {.text = FCD("<timestep time='0'><vehicle id='1' x='1' y='2'/><vehicle id='2' x='3' y='4'/></timestep>"
                 "<timestep time='1'><vehicle id='1' x='5' y='6'/></timestep>")},
};

static void every_shape_feeds_the_same_samples(void **state)
{
    (void)state;
    assert_imports(SAME_PAIR, G_N_ELEMENTS(SAME_PAIR), PAIR);
}

/* On the equator, a thousandth of a degree is 111.319491 m to the east and 110.574276 m to the north. */
#define NORTH_EAST(id) \
    "# origin 0,0\n0 c0 create client 111.319491 0 # " id "\n1 c0 update 0 110.574276\n1 c0 destroy\n"

static const struct example SHAPES[] = {
    {.text = "t,x,y\n0,1,2\n\f0;3;4\n",
     .options = {.columns = "time=1,x=2,y=3", .gap = SECOND},
     .expected =
         "0 c0 create client 1 2 # trace\n0 c1 create client 3 4 # trace2\n0 c0 destroy\n0 c1 destroy\n"},
    {.text = "t,x,y,hp\n0,1,2,9\n1,3,4,8\n",
     .options = {.columns = "id=file"},
     .expected = "0 c0 create client 1 2 # trace\n1 c0 update 3 4\n1 c0 destroy\n"},
    {.text = "t,Ann,,Alex,\n0,1,2,3,4\n",
     .options = {.gap = SECOND},
     .expected = "0 c0 create client 3 4 # Alex\n0 c1 create client 1 2 # Ann\n0 c0 destroy\n0 c1 destroy\n"},
    {.text = "t,x,y,x.1,y.1\n0,1,2,3,4\n",
     .options = {.gap = SECOND},
     .expected =
         "0 c0 create client 3 4 # 1\n0 c1 create client 1 2 # unnamed\n0 c0 destroy\n0 c1 destroy\n"},
    {.text = HEADER "0,a,0.5,0.5\n1,a,0.501,0.5\n",
     .expected = "0 c0 create client 0.5 0.5 # a\n1 c0 update 0.501 0.5\n1 c0 destroy\n"},
    {.text = "t,annx,anny,alexx,alexy\n0,1,2,3,4\n",
     .options = {.gap = SECOND},
     .expected = "0 c0 create client 3 4 # alex\n0 c1 create client 1 2 # ann\n0 c0 destroy\n0 c1 destroy\n"},
    {.text = "t,id,Latitude,Longitude\n0,a,0,0.001\n1,a,0.001,0\n",
     .options = {.origin = "0,0"},
     .expected = NORTH_EAST("a")},
    {.text = "t,id,lat,lon\n0,a,0,0.001\n1,a,0.001,0\n",
     .options = {.origin = "0,0", .columns = "x=lat,y=lon"},
     .expected = NORTH_EAST("a")},
    {.text = HEADER "0,a,0.001,0\n1,a,0,0.001\n",
     .options = {.origin = "0,0", .coordinates = "degrees"},
     .expected = NORTH_EAST("a")},
    {.text = GPX(
         FIX("lat='0' lon='0.001'", "00:00Z") "<trkpt lat='5' lon='5'/>" FIX("lon='0' lat='0.001'", "00:01")),
     .options = {.origin = "0,0"},
     .expected = NORTH_EAST("trace")},
    {.text = "<!-- <fcd-output.geo value=\"true\"/> -->\n" FCD(
         "<timestep time='0'><person id='a' x='0.001' y='0'/></timestep>"
         "<timestep time='1'><person id='a' x='0' y='0.001'/></timestep>"),
     .options = {.origin = "0,0"},
     .expected = NORTH_EAST("person a")},
    {.text = "t,id,lat,lon\n0,a,0,179.999\n1,a,0,-179.999\n",
     .expected =
         "# origin 0,180\n0 c0 create client -111.319491 0 # a\n1 c0 update 111.319491 0\n1 c0 destroy\n"},
    {.text = GPX(FIX("lat='1' lon='2'", "00:00Z") FIX("lat='1' lon='2'", "00:01Z")
                     FIX("lat='1' lon='2'", "01:00Z") "</trkseg><trkseg>" FIX(
                         "lat='1' lon='2'", "01:01Z") "</trkseg></trk><trk><trkseg>" FIX("lat='1' lon='2'",
                                                                                         "01:02Z")),
     .expected =
         "# origin 1,2\n0 c0 create client 0 0 # trace\n1 c0 update 0 0\n60 c0 update 0 0\n60 c0 destroy\n"
         "61 c0 create client 0 0 # trace\n61 c0 destroy\n62 c1 create client 0 0 # trace track 2\n62 c1 "
         "destroy\n"},
};

static void files_tracks_and_degrees_become_clients_on_a_plane(void **state)
{
    (void)state;
    assert_imports(SHAPES, G_N_ELEMENTS(SHAPES), "");
}

/* Against GLib's calendar. Some day is past the 12th, anywhere in the file, and shows the order. */
static void dates_in_any_style_give_the_same_times(void **state)
{
    static const char *const STYLES[] = {
        "%d/%m/%Y %T", "%-m/%-d/%Y %-I:%M:%S %p", "%d.%m.%Y %T", "%-d %B %Y %T", "%b %-d %Y %T", "%FT%TZ"};
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct rng rng = rng_stream(seed, "dates", 0);
        g_autoptr(GDateTime) start =
            g_date_time_new_utc(1950 + (int)rng_below(&rng, 100), 1 + (int)rng_below(&rng, 12), 1, 0, 0, 0);
        const char *dated = HEADER, *counted = HEADER;
        for (unsigned row = 0; row < 8; row++) {
            const unsigned seconds = row == 0              ? 0
                                     : row == 1 + seed % 7 ? 20 * 86400
                                                           : (unsigned)rng_below(&rng, 400 * 86400);
            g_autoptr(GDateTime) date = g_date_time_add_seconds(start, seconds);
            g_autofree char *text = g_date_time_format(date, STYLES[seed % G_N_ELEMENTS(STYLES)]);
            dated = text_printf("%s%s,a,%u,0\n", dated, text, row);
            counted = text_printf("%s%u,a,%u,0\n", counted, seconds, row);
        }
        assert_string_equal(run(dated, (struct import_options){0}).text,
                            run(counted, (struct import_options){.time_unit = SECOND}).text);
    }
}

/* The names of the clients, in order, when each of `ids` has a row. */
static const char *names_of(const char *ids)
{
    const char *text = HEADER, *names = "";
    g_auto(GStrv) list = g_strsplit(ids, "|", -1);
    for (char **id = list; *id; id++)
        text = text_printf("%s0,%s,0,0\n", text, *id);
    const char *log = run(text, (struct import_options){0}).text;
    for (const char *at = log; (at = strstr(at, " # ")); at++)
        names = text_printf("%s%s%.*s", names, *names ? "|" : "", (int)strcspn(at + 3, "\n"), at + 3);
    return names;
}

static void clients_are_numbered_in_the_order_of_their_ids(void **state)
{
    (void)state;
    assert_string_equal(names_of("10|9|-1|9.0|1.0e+01"), "-1|9|10");
    assert_string_equal(names_of("10|9|b|B"), "10|9|B|b");
    assert_string_equal(names_of("1.10|1.1|7|007"), "1.1|1.10|007|7");
    assert_string_equal(names_of("76561198000000002|76561198000000001|9"),
                        "9|76561198000000001|76561198000000002");
    assert_string_equal(names_of("e\xcc\x81|\xc3\xa9"), "e\xcc\x81");
    assert_string_equal(names_of("\"a\n0 c9 destroy\"|b\xe2\x80\xa8z|c\xff"),
                        "a 0 c9 destroy|b   z|c\xef\xbf\xbd");
    assert_contains(run(HEADER "0,Bo,0,0\n0,bo.,0,0\n", (struct import_options){0}).warnings, "look alike");
    assert_contains(run(HEADER "0,007,0,0\n0,7,0,0\n", (struct import_options){0}).warnings, "look alike");
}

static const struct example SIMULATORS[] = {
    {.text = "$node_(7) set X_ 0\n$node_(7) set Y_ 0\n$node_(7) set Z_ 0\n$god_ set-dist 0 1 2\n"
             "$ns_ at 2 \"$node_(7) setdest 2 3 2\" ;# turns early\n$ns_ at 1 \"$node_(7) setdest 10 0 2\"\n"
             "# $ns_ at 3 \"$node_(7) setdest 9 9 9\"\n",
     .expected = "0 c0 create client 0 0 # 7\n1 c0 update 0 0\n2 c0 update 2 0\n3 c0 update 2 2\n"
                 "3.5 c0 update 2 3\n3.5 c0 destroy\n"},
    {.text = "$node_(0) set X_ 0\n$node_(0) set Y_ 0\n$ns_ at 0 \"$node_(0) setdest 9 0 1\"\n"
             "$ns_ at 1 \"$node_(0) setdest 9 0 0\"\n$ns_ at 4 \"$node_(0) set Y_ 5\"\n",
     .options = {.sample_period = 2 * SECOND},
     .expected = "0 c0 create client 0 0 # 0\n2 c0 update 1 0\n4 c0 update 1 5\n4 c0 destroy\n"},
    {.text = NODE "$node_(0) set Z_ 1\n$ns_ at 0 \"$node_(0) setdest 6 0 9 5\"\n",
     .expected = "0 c0 create client 0 0 # 0\n1 c0 update 3 0\n2 c0 update 6 0\n2 c0 destroy\n"},
    {.text = NODE "$ns_ at 0 \"$node_(0) setdest 6 0 3 2.0\"\n",
     .expected = "0 c0 create client 0 0 # 0\n1 c0 update 3 0\n2 c0 update 6 0\n2 c0 destroy\n"},
    {.text = "0 9 0 9 0 9 0 9\n0.0 0 1 2 3\n1.0 0 4 5 6\n",
     .expected = "0 c0 create client 1 2 # 0\n1 c0 update 4 5\n1 c0 destroy\n"},
    {.text = "0 0 0 2 4 2\n0.5 7 7\n",
     .expected =
         "0 c0 create client 0 0 # 0\n0.5 c1 create client 7 7 # 1\n1 c0 update 2 1\n1 c1 update 7 7\n"
         "2 c0 update 4 2\n2 c1 update 7 7\n2 c0 destroy\n2 c1 destroy\n"},
    {.text = "#3D\n0 0 0 9 1 4 2 9\n",
     .expected = "0 c0 create client 0 0 # 0\n1 c0 update 4 2\n1 c0 destroy\n"},
    {.text = "0 99 0 9 0 9\n0 p1 1 1\n0 p2 2 2\n1 p1 3 3\n2 p1 3 4\n90 p1 4 4\n",
     .expected =
         "0 c0 create client 1 1 # p1\n0 c1 create client 2 2 # p2\n1 c0 update 3 3\n2 c0 update 3 4\n"
         "90 c0 update 4 4\n90 c0 destroy\n90 c1 destroy\n"},
};

static void simulators_nodes_follow_their_paths_and_stay(void **state)
{
    (void)state;
    assert_imports(SIMULATORS, G_N_ELEMENTS(SIMULATORS), "");
}

#define THRICE(text) text text text

static const struct example REFUSED[] = {
    {.text = " \n", .expected = "empty"},
    {.text = "once upon a time\n", .expected = "found no rows"},
    {.text = HEADER, .expected = "nothing to import"},
    {.text = "0 1 2 3\n", .expected = "4 columns and no header; pass --columns"},
    {.text = "t,id,a,b\n0,1,2,3\n", .expected = "3 'a', 4 'b'; pass --columns x=COLUMN,y=COLUMN"},
    {.text = "t,id,player,x,y\n0,1,a,2,3\n1,2,a,2,3\n", .expected = "--columns id=2 or id=3"},
    {.text = "t,id,player,x,y\n0,1,a,2,3\n1,1,b,2,3\n", .expected = "--columns id=2 or id=3"},
    {.text = "t,id,name,x,y\n0,1,a,2,3\n1,2,a,2,3\n", .expected = "may number the rows"},
    {.text = "tick,id,x,y\n0,1,2,3\n", .expected = "--time-unit"},
    {.text = "frame,time,id,x,y\n0,0,1,2,3\n", .options = {.time_unit = 1}, .expected = "could be meant for"},
    {.text = "t,id,x,y,z\n0,a,0,1,0\n1,a,0,2,50\n", .expected = "--columns y=z"},
    {.text = "t,id,x,y,Map ID\n0,a,0,0,1\n0,b,0,0,2\n", .expected = "--where 'Map ID=1'"},
    {.text = "t,id,x,y,zone\n0,a,0,0,n\n0,b,0,0,s\n", .expected = "'n', 's'"},
    {.text = "t,id,x,y,level\n0,a,0,0,docks\n0,b,0,0,keep\n", .expected = "'docks', 'keep'"},
    {.text = "t,id,x,y,map\n0,a,0,0,cave\n", .options = {.where = LIST("map=cav")}, .expected = "has 'cave'"},
    {.text = HEADER "0,a,0,0\n", .options = {.columns = "x=9"}, .expected = "no column '9'"},
    {.text = HEADER "0,a,0,0\n", .options = {.columns = "x=3,y=3"}, .expected = "given twice"},
    {.text = HEADER "0,a,0,0\n", .options = {.sample_period = 1}, .expected = "does not apply"},
    {.text = HEADER "0,a,0,0\n\n1,a,inf,0\n", .expected = "trace:4: x is 'inf'"},
    {.text = HEADER "0,a,0,1e16\n", .expected = "beyond the limit"},
    {.text = HEADER "0,,0,0\n", .expected = "no id"},
    {.text = HEADER "0,1,1,5,2,5\n", .expected = "6 cells where the table has 4"},
    {.text = "t id x y z\n0 a 1 2 0\n1 a 2 0\n", .expected = "trace:3: the row has 4 cells"},
    {.text = HEADER "0,\"a,0,0\n1,b,0,0\n2,\"c\",0,0\n", .expected = "opens in line 2"},
    {.text = HEADER "0,a,0,0\n1,\"b,0,0\n", .expected = "opens in line 3"},
    {.text = HEADER "0,a,\"1,234\",0.5\n", .expected = "trace:2: '1,234' may have"},
    {.text = "t;id;x;y\n0;a;1.234;0\n1;a;987;0\n", .expected = "--decimal"},
    {.text = "t;id;x;y\n0;a;1.5;0\n", .options = {.decimal = "comma"}, .expected = "not a number"},
    {.text = HEADER "0,7.65612E+16,0,0\n", .expected = "lost digits"},
    {.text = "id,t,x,y\na,0,1,1\na,1,1,1\nTotal,1,2,2\n", .expected = "sums up the table"},
    {.text = HEADER "01/02/2024 10:00:00,a,0,0\n", .expected = "pass --date-order dmy or mdy"},
    {.text = "date,time,id,x,y\n2015-09-10,25:00:34,a,0,0\n", .expected = "not a date"},
    {.text = HEADER "13/05/24 10:00:00,a,0,0\n", .expected = "pass --date-order dmy or ymd"},
    {.text = HEADER "13/05/2024,a,0,0\n05/14/2024,a,0,0\n", .expected = "in different orders"},
    {.text = HEADER "13/05/2024,a,0,0\n",
     .options = {.date_order = "mdy"},
     .expected = "not in the order mdy"},
    {.text = HEADER "0,a,0,0\n16.7,a,1,0\n33.3,a,2,0\n", .expected = "--time-unit 1ms"},
    {.text = HEADER "0,a,13.4012,52.5201\n1,a,13.4013,52.5202\n", .expected = "--coordinates degrees"},
    {.text = HEADER "0,a,-3.7037,40.4167\n1,a,-3.7038,40.4168\n0,b,13.4012,52.5201\n",
     .expected = "--coordinates degrees"},
    {.text = HEADER "0,a,-0.186964,1.603717\n1,a,-0.186984,1.603747\n", .expected = "--coordinates degrees"},
    {.text = HEADER "5230010,a,0,0\n5230020,a,1,0\n", .expected = "--time-unit 1ms"},
    {.text = HEADER "120058,a,0,0\n120059,a,1,0\n120100,a,2,0\n120101,a,3,0\n", .expected = "with colons"},
    {.text = HEADER "95958,a,0,0\n95959,a,1,0\n100000,a,2,0\n100001,a,3,0\n", .expected = "with colons"},
    {.text = HEADER "120050,a,0,0\n120051,a,1,0\n120125,a,2,0\n120126,a,3,0\n", .expected = "with colons"},
    {.text = HEADER "57,a,0,0\n58,a,1,0\n102,a,2,0\n103,a,3,0\n", .expected = "with colons"},
    {.text = HEADER "235958,a,0,0\n235959,a,1,0\n000000,a,2,0\n000001,a,3,0\n", .expected = "with colons"},
    {.text = HEADER "120030,a,0,0\n120100,a,1,0\n120130,a,2,0\n", .expected = "with colons"},
    {.text = HEADER "120059800,a,0,0\n120059900,a,1,0\n120100000,a,2,0\n", .expected = "with colons"},
    {.text = HEADER "0,a,0,0\n50,a,1,0\n100,a,2,0\n", .expected = "usually 50 apart"},
    {.text = HEADER "992,a,0,0\n1000,a,1,0\n1008,a,2,0\n", .expected = "usually 8 apart"},
    {.text = HEADER "1500000000,a,0,0\n1500050000,a,9,0\n", .expected = "--time-unit 1s if they are Unix"},
    {.text = HEADER "1500000000000,a,0,0\n1500050000000,a,9,0\n",
     .expected = "--time-unit 1ms if they are Unix"},
    {.text = HEADER "20240501120059,a,0,0\n", .expected = "if its digits are a date"},
    {.text = "date,t,id,x,y\n2024-05-01,86399,a,0,0\n2024-05-02,0,a,1,0\n", .expected = "--where 1=DATE"},
    {.text = "t,id,lat,lon\n0,a,0,0\n1,a,52,13\n", .expected = "too large for one plane"},
    {.text = "t,id,lat,lon\n0,a,52,13\n", .options = {.origin = "13,52"}, .expected = "from --origin"},
    {.text = "t,id,lat,lon\n0,a,120,13\n", .expected = "line 2 has latitude 120"},
    {.text = "t,id,latitudeE7,longitudeE7\n0,a,525201000,134012000\n", .expected = "divide them first"},
    {.text = "t,id,lat,x\n0,a,52,13\n", .expected = "only one of"},
    {.text = "t,lat,lon\n0,52,13\n\ft,x,y\n0,1,2\n", .expected = "others are not"},
    {.text = "t,who,x,y\n0,a,1,2\n1,b,1,2\n", .expected = "--columns id=COLUMN, or id=file"},
    {.text = "t,nflId,x,y\n0,a,1,2\n\ft,nflId,x,y\n1,b,1,2\n", .expected = "--columns id=COLUMN"},
    {.text = "t,x,y\n0,1,2\n0,3,4\n\ft,x,y\n0,1,2\n", .expected = "trace put 'trace' in two places"},
    {.text = "t,x,y,map\n0,1,2,m\n\ft,x,y,map\n0,1,2,n\n", .expected = "--where 'map=m'"},
    {.text = "t_ms,x,y\n0,1,2\n\ft,x,y\n0,1,2\n", .expected = "another unit"},
    {.text = HEADER "0,a,0,0\n1,,1,0\n2,,2,0\n", .expected = "have no id, from line 3"},
    {.text = "t,who,from_x,from_y,to_x,to_y\n0,a,1,2,3,4\n", .expected = "--format wide"},
    {.text = "t,x,y,x2,y2\n0,1,2,3,4\n", .expected = "the columns are"},
    {.text = ",a,,b,,c,t\n1,2,3,4,5,6,0\n", .expected = "the columns are"},
    {.text = "t,who,x1,y1,x2,y2\n0,a,1,2,3,4\n0,b,5,6,7,8\n", .expected = "--format wide"},
    {.text = "t,who,x1,y1,x2,y2\n0,a,1,2,3,4\n0,b,5,6,7,8\n",
     .options = {.format = "wide"},
     .expected = "two places at one time"},
    {.text = HEADER "0,a,-73.98,40.75\n1,a,-73.95,40.78\n", .expected = "--coordinates degrees"},
    {.text = "id,t,x0,y0,x1,y1\n1,0,1,2,3,4\n", .expected = "--format wide"},
    {.text = "t,x0,y0,z0,x1,y1,z1\n0,1,2,3,4,2,60\n", .expected = "--columns y=z"},
    {.text = "0 1 2\n1 2 3\n", .options = {.format = "bonnmotion"}, .expected = "this is a table"},
    {.text = NODE "\f" NODE, .expected = "name only one"},
    {.text = "<?xml version='1.0'?>\n<kml/>\n", .expected = "neither GPX nor"},
    {.text = "<gpx><wpt lat='1' lon='2'/></gpx>", .expected = "no track point has a time"},
    {.text = GPX(FIX("lat='1'", "00:00Z")), .expected = "not a number"},
    {.text = GPX(FIX("lat='1' lon='2'", "00:00Z")) "\f" FCD(""), .expected = "holds <fcd-export>, not <gpx>"},
    {.text = "<!DOCTYPE gpx [<!ENTITY a 'b'>]>\n" GPX("&a;"),
     .expected = "trace:1: the XML's DOCTYPE declares"},
    {.text = "<gpx>" THRICE(THRICE("<a><a><a><a>")), .expected = "nested deeper"},
    {.text = "<fcd-export>\n<timestep time='0'><vehicle id", .expected = "trace:2: the XML is cut off"},
    {.text = HEADER "2023-02-29T10:00:00Z,a,0,0\n", .expected = "not a date"},
    {.text = HEADER "2024-05-01T10:00:00Z,a,0,0\n2024-05-01T10:00:01,a,0,0\n", .expected = "no time zone"},
    {.text = HEADER "23:59:59,a,0,0\n00:00:00,a,0,0\n", .expected = "midnight"},
    {.text = HEADER "45413.5,a,0,0\n45413.500058,a,0,0\n", .expected = "--time-unit 24h"},
    {.text = HEADER "1714564800000,a,0,0\n1714564801,a,0,0\n", .expected = "only some are Unix time"},
    {.text = HEADER THRICE(THRICE("0,a,0,0\n0,a,1,1\n")), .expected = "two places at one time"},
    {.text = "$ns_ at 1 \"$node_(3) setdest 1 1 1\"\n", .expected = "trace:1: node 3 has no start"},
    {.text = "$node_(0) set X_ 0\n$ns_ at 1 \"$node_(0) setdest 1 1\"\n",
     .expected = "trace:2: expected X Y SPEED"},
    {.text = "0 0 0 5 1\n", .options = {.format = "bonnmotion"}, .expected = "5 values"},
    {.text = "5 0 0 4 1 1\n", .options = {.format = "bonnmotion"}, .expected = "goes back"},
    {.text = "0 1 2 3\n", .options = {.format = "one"}, .expected = "MIN_TIME"},
};

static void bad_and_ambiguous_input_is_refused_with_its_cause(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        const struct result result = run(REFUSED[i].text, REFUSED[i].options);
        assert_contains(result.text, REFUSED[i].expected);
        assert_false(result.done);
    }
}

static void mutate(GString *text, struct rng *rng)
{
    static const char *const PIECES[] = {
        ",", ";", "\t", " ",     "\n",         "\"",          "#",      "-",    ".",        ":",     "0",
        "9", "e", "T",  "1e300", "4499999999", "-4499999999", "1e-300", "\xff", "\xe2\x88", "logout"};
    const size_t at = rng_below(rng, text->len + 1), length = rng_below(rng, MIN(text->len - at, 30) + 1);
    g_autofree char *span = g_strndup(text->str + at, length);
    const uint64_t choice = rng_below(rng, 4);
    if (choice == 0)
        g_string_erase(text, (gssize)at, (gssize)length);
    else if (choice == 1)
        g_string_insert(text, (gssize)rng_below(rng, text->len + 1), span);
    else
        g_string_insert(text, (gssize)at, PIECES[rng_below(rng, G_N_ELEMENTS(PIECES))]);
}

/* It reads back in order of time, and each client lives from a creation to a destruction. */
static bool output_is_sound(void)
{
    struct error error;
    struct event event;
    enum read_status status;
    uint64_t present = 0;
    struct log_reader *reader = log_reader_open(output_path(), LOG_WHOLE, &error);
    while ((status = log_reader_next(reader, &event, &error)) == READ_OK) {
        const uint64_t bit = (uint64_t)1 << event.client;
        if ((event.type == EVENT_CLIENT_CREATE) != !(present & bit))
            break;
        present ^= event.type == EVENT_CLIENT_UPDATE ? 0 : bit;
    }
    log_reader_close(reader);
    return status == READ_END && !present;
}

static void try_mutations(const struct example *examples, size_t count, uint64_t rounds)
{
    size_t imported = 0;
    for (uint64_t seed = 0; seed < rounds; seed++) {
        struct rng rng = rng_stream(seed, "mutations", count);
        const struct example *example = &examples[seed % count];
        struct import_options options = example->options;
        g_autoptr(GString) text = g_string_new(example->text);
        for (uint64_t left = rng_below(&rng, 3) + 1; left; left--)
            mutate(text, &rng);
        /* A mutation may make a path last for years. Only paths take this option, so try it first. */
        options.sample_period = 100000000 * SECOND;
        struct result result = run(text->str, options);
        options.sample_period = 0;
        if (!result.done && strstr(result.text, "--sample-period does not apply"))
            result = run(text->str, options);
        imported += result.done;
        if (result.done && !output_is_sound())
            fail_msg("seed %" G_GUINT64_FORMAT ":\n%s\ngave\n%s", seed, text->str, result.text);
    }
    assert_in_range(imported, rounds / 10, rounds - rounds / 10);
}

static void mutated_input_gives_a_sound_logfile_or_a_refusal(void **state)
{
    (void)state;
    try_mutations(SAME_WALK, G_N_ELEMENTS(SAME_WALK), 1000);
    try_mutations(SAME_PAIR, G_N_ELEMENTS(SAME_PAIR), 400);
    try_mutations(SHAPES, G_N_ELEMENTS(SHAPES), 400);
    try_mutations(VISITS, G_N_ELEMENTS(VISITS), 300);
    try_mutations(SIMULATORS, G_N_ELEMENTS(SIMULATORS), 700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_reads_the_same_however_it_was_saved),
        cmocka_unit_test(clients_join_and_leave_and_never_glide),
        cmocka_unit_test(rounds_that_restart_the_clock_are_not_shuffled_together),
        cmocka_unit_test(every_shape_feeds_the_same_samples),
        cmocka_unit_test(files_tracks_and_degrees_become_clients_on_a_plane),
        cmocka_unit_test(dates_in_any_style_give_the_same_times),
        cmocka_unit_test(clients_are_numbered_in_the_order_of_their_ids),
        cmocka_unit_test(simulators_nodes_follow_their_paths_and_stay),
        cmocka_unit_test(bad_and_ambiguous_input_is_refused_with_its_cause),
        cmocka_unit_test(mutated_input_gives_a_sound_logfile_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
