/* `dve calibrate`, with real probes. sizing_test.c has the model. */
#include "tests/support/testing.h"

static void calibrate_writes_a_file_or_says_why_not(void **state)
{
    (void)state;
    scratch_file("notes.txt", "mine");
    assert_contains(shell("dve calibrate -o notes.txt").err, "is not a machine file");
    assert_contains(shell("dve calibrate -o nowhere/m.json").err, "cannot write in nowhere");
    assert_contains(shell("dve calibrate -o m.json --hosts absent.txt").err, "absent.txt");
    const struct outcome outcome = shell("dve calibrate --quick -o m.json");
    /* Which of the two it is depends on what else this machine is doing. */
    if (outcome.status) {
        assert_contains(outcome.err, "too noisy");
        assert_int_equal(shell("test -e m.json").status, 1);
    } else {
        assert_contains(outcome.out, "datagram_out");
        assert_true(number_at(shell_json("dve sim --json --machine m.json --duration 1s"),
                              "servers.0.cpu_percent") > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(calibrate_writes_a_file_or_says_why_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
