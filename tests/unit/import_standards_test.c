/* Rare forms that ISO 8601, XML and the GPX schema allow give the same logfile as the usual ones. */
#include "tests/support/testing.h"

#include <unistd.h>

#include "bench/offline/import/import.h"

static const char *imported(const char *text)
{
    char *const inputs[] = {(char *)scratch_file("trace", text), NULL};
    const struct import_options options = {inputs, scratch_path("state.log")};
    unlink(options.output);
    struct import_summary summary;
    struct error error;
    if (!import_trace(&options, &summary, &error))
        fail_msg("%s", error.message);
    import_summary_free(&summary);
    return file_text(options.output);
}

static void every_form_of_an_instant_is_that_instant(void **state)
{
    (void)state;
    static const char *const NOON[] = {
        "2024-123T12:00:00Z",     "2024123T120000Z",           "2024-W18-4T12:00:00Z",
        "2024-05-02t12:00:00z",   "2024-05-02T12:00:00-00:00", "2024-05-02T17:45:00+05:45",
        "2024-05-02T09:00:00-03", "20240502T140000+0200",      "20240502T140000+02:00",
        "2024-05-02T11:59:60Z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(NOON); i++)
        assert_contains(imported(text_printf("time,id,x,y\n2024-05-02T11:59:57Z,a,0,0\n%s,a,1,1\n", NOON[i])),
                        "\n3 c0 update 1 1\n");
}

static const char *vehicle_named(const char *encoding, const char *name)
{
    return imported(text_printf("<?xml version='1.0' encoding='%s'?>\n<fcd-export><timestep time='0'>"
                                "<vehicle id='%s' x='1' y='2'/></timestep></fcd-export>\n",
                                encoding, name));
}

static void xml_may_be_in_a_code_page(void **state)
{
    (void)state;
    assert_contains(vehicle_named("windows-1252", "\x80\xe9"), "€é\n");
    assert_contains(vehicle_named("ISO-8859-15", "\xa4\xe9"), "€é\n");
}

static const char *point_at(const char *attributes)
{
    return imported(text_printf("<gpx><trk><trkseg><trkpt %s><time>2024-03-01T09:00:00Z</time></trkpt>"
                                "</trkseg></trk></gpx>\n",
                                attributes));
}

static void degrees_may_be_any_decimal_of_the_schema(void **state)
{
    (void)state;
    assert_contains(point_at("lat=' +50.' lon='.5 '"), "# origin 50,0.5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_of_an_instant_is_that_instant),
                                       cmocka_unit_test(xml_may_be_in_a_code_page),
                                       cmocka_unit_test(degrees_may_be_any_decimal_of_the_schema)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
