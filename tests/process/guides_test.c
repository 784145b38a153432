/* The commands of docs/guide-*.md, taken from the pages. Each test names what it has to stand in for. */
#include "tests/support/testing.h"

/* Runs a guide's `sh` blocks after the stand-ins, in a folder that looks like a checkout. */
static const char *follow(const char *guide, const char *stand_ins)
{
    const char *script = scratch_file(text_printf("%s.sh", guide), stand_ins);
    const struct outcome outcome =
        shell("export source='%s' guide=%s script='%s'; set -e; mkdir $guide; cd $guide;"
              "ln -s \"$source/deploy\" deploy; ln -s '%s' build;"
              "sed -n '/^```sh$/,/^```$/{/^```/!p}' \"$source/docs/guide-$guide.md\" >>\"$script\";"
              "sh -ex \"$script\"",
              DVE_SOURCE_DIR, guide, script, DVE_BUILD_DIR);
    if (outcome.status)
        fail_msg("status %d:\n%s%s", outcome.status, outcome.out, outcome.err);
    return outcome.out;
}

static json_t *summary_of(const char *folder)
{
    return parse_json(file_text(scratch_path(text_printf("%s/summary.json", folder))));
}

/* Every host is this machine, and runs are small and short. On a busy machine they may be invalid (status 1)
 * or miss the target (3), so the check is that they got as far as measuring. */
static void measure_a_lan(void **state)
{
    (void)state;
    scratch_file("ssh", "#!/bin/sh\n"
                        "while [ \"$1\" = -o ]; do shift 2; done\n"
                        "[ \"$1\" != -- ] || shift\n"
                        "shift\n"
                        "SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' exec sh -c \"$*\"\n");
    follow("lan", "chmod +x ../ssh; PATH=$PWD/..:$PATH\n"
                  "dve() {\n"
                  "    [ $1 = run ] || set -- \"$@\" --min 50 --max 100\n"
                  "    command dve \"$@\" --avatars 50 --world 220 --warmup 0.5s --duration 1s ||\n"
                  "        [ $? = 1 -o $? = 3 ]\n"
                  "}\n");
    json_t *first = summary_of("lan/first");
    assert_int_equal(json_array_size(json_at(first, "servers")), 2);
    assert_true(number_at(first, "deliveries") > 0);
    assert_true(json_array_size(json_at(summary_of("lan/limit"), "steps")) > 0);
    assert_contains(file_text(scratch_path("lan/first/report.html")), "Last ACK");
}

/* A calibration that was saved stands in for a new one, whose options are still parsed. */
static void size_a_game(void **state)
{
    (void)state;
    const char *out = follow("sizing", "dve() {\n"
                                       "    [ $1 = calibrate ] || { command dve \"$@\"; return; }\n"
                                       "    command dve \"$@\" --hosts absent 2>&1 | grep absent\n"
                                       "    cp \"$source/tests/data/machine.json\" $3\n"
                                       "}\n");
    assert_contains(out, "Fewest servers for 1,000 avatars");
    assert_contains(out, "A player receives");
    /* The game's own work alone is 2 cores, and each may be 70% used. */
    assert_true(number_at(summary_of("sizing/size"), "servers") >= 3);
}

static void publish_a_technique(void **state)
{
    (void)state;
    if (shell("command -v gnuplot").status)
        skip();
    assert_contains(follow("technique", ""), "PASS");
    assert_contains(file_text(scratch_path("technique/table/compare.md")), "mine.so");
    assert_contains(file_text(scratch_path("technique/curves/figures/plot-1.pdf")), "%PDF");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measure_a_lan),
        cmocka_unit_test(size_a_game),
        cmocka_unit_test(publish_a_technique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
