/* The installed manual: its links, the man pages and bash completion. */
#include "common/scenario/options.h"
#include "tests/support/testing.h"

static int install(void **state)
{
    (void)state;
    return shell("cmake --install '%s' --prefix installed", DVE_BUILD_DIR).status;
}

static void every_link_works(void **state)
{
    (void)state;
    const struct outcome checked =
        shell("'%s/deploy/check-links.sh' installed/share/doc/dve", DVE_SOURCE_DIR);
    assert_string_equal(checked.err, "");
    assert_int_equal(checked.status, 0);

    const struct outcome broken =
        shell("mkdir -p b/docs && echo '# Top [a](#top) [b](#end) [c](docs/c.md)' >b/a.md && "
              "echo '# Top' >>b/a.md && '%s/deploy/check-links.sh' b",
              DVE_SOURCE_DIR);
    assert_string_equal(broken.err, "b/./a.md: dead link to #end\nb/./a.md: dead link to docs/c.md\n");
    assert_int_equal(broken.status, 1);
}

static const char *completions(const char *words)
{
    return shell("bash -c '. installed/share/bash-completion/completions/dve; COMP_WORDS=(dve %s); "
                 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _dve; echo \"${COMPREPLY[*]} \"'",
                 words)
        .out;
}

static void every_option_has_its_entry_and_completes(void **state)
{
    (void)state;
    const struct outcome page = shell("groff -ww -man -Tascii -P-cbou installed/share/man/man1/dve-sim.1");
    const char *flags = completions("sim --");
    for (size_t i = 0; i < SCENARIO_OPTION_COUNT; i++) {
        assert_contains(page.out, text_printf("\n       --%s=", SCENARIO_OPTIONS[i].name));
        assert_contains(flags, text_printf("--%s ", SCENARIO_OPTIONS[i].name));
    }
    assert_string_equal(shell("groff -ww -man -z installed/share/man/man1/*.1").err, "");
    assert_string_equal(completions("ca"), "capacity calibrate \n");
    assert_string_equal(completions("paper a"), "allocation \n");
    assert_string_equal(completions("run --sync t"), "t1 t2 \n");
    assert_string_equal(completions("compare --replication = s"), "snapshot \n");
    assert_string_equal(completions("run --trace t"), " \n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_works),
        cmocka_unit_test(every_option_has_its_entry_and_completes),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
