/* What comes from users' own code: the lines of an engine's driver, and the records of a sync plug-in. */
#include "bench/engine/bots/avatars.h"
#include "server/sync/codec.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scenarios.h"

#define LINE_INTERVAL (100 * MILLISECOND)

static void drop_event(struct journal *journal, const struct event *event)
{
    (void)journal, (void)event;
}

static void check_sighting(struct journal *journal, const struct sighting *sighting)
{
    (void)journal;
    assert_true(sighting->time >= 0);
    if (sighting->kind == SIGHTING_SHOWN)
        assert_true(isfinite(sighting->position.x) && isfinite(sighting->position.y));
}

static void play_until(struct engine_avatars *avatars, nanos time)
{
    g_autoptr(GString) told = g_string_new(NULL);
    struct step step;
    while (schedule_next(&avatars->schedule, time, &step))
        engine_avatars_step(avatars, step, time, told);
    observers_advance(&avatars->observers, time);
}

/* True if the line was about an avatar, and could be true. */
static bool hear(struct engine_avatars *avatars, struct bytes text, nanos now)
{
    /* An exact fit, so that a sanitizer sees any read past its end. */
    g_autofree char *exact = g_memdup2(text.data, text.size);
    g_autofree char *quoted = engine_line_quote(exact, text.size);
    assert_true(g_str_is_ascii(quoted));
    struct engine_line line;
    struct error error = {0};
    if (engine_line_read(exact, text.size, &line, &error)) {
        if (line.op == LINE_READY || line.op == LINE_PONG)
            return false;
        if (engine_avatars_hear(avatars, &line, now, &error))
            return true;
    }
    assert_true(*error.message);
    return false;
}

/* Avatars come, move and go between the lines. A run would end at the first bad line, but this goes on. */
bool fuzz_driver(struct bytes input)
{
    static struct scenario *scenario;
    if (!scenario)
        scenario = scenario_of("avatars=4 aoi=0.5 lifetime=2s move-period=500ms warmup=200ms duration=2s");
    const struct window window = scenario_window(scenario);
    struct journal journal = {drop_event, .sighting = check_sighting};
    g_autofree struct core *core = g_new0(struct core, 1);
    core_init(core, ROLE_BOTS, (struct core_calls){0});
    core->measures.counters.window = window;
    struct engine_avatars avatars;
    struct error error;
    assert_true(engine_avatars_init(&avatars, scenario, core, 1, &journal, &error));
    g_autoptr(GString) told = g_string_new(NULL);
    for (struct step step; schedule_next_first_join(&avatars.schedule, &step);)
        engine_avatars_step(&avatars, step, 0, told);
    core->measures.started = true;

    bool heard = false;
    nanos now = 0;
    for (; input.size; now += LINE_INTERVAL) {
        if (now < window.end)
            play_until(&avatars, now);
        const uint8_t *end = memchr(input.data, '\n', input.size);
        const struct bytes text = input_take(&input, end ? (size_t)(end - input.data) : input.size);
        input_byte(&input);
        heard |= text.size && hear(&avatars, text, now);
    }
    engine_avatars_finish(&avatars, now);
    engine_avatars_clear(&avatars);
    measures_clear(&core->measures);
    return heard;
}

static bool read_record(struct bytes packet, const struct dve_technique *technique,
                        struct sync_record *record)
{
    g_autofree uint8_t *exact = g_memdup2(packet.data, packet.size);
    struct cursor cursor = cursor_over((struct bytes){exact, packet.size});
    struct record opened;
    return record_next(&cursor, &opened) && sync_record_read(&cursor, opened, technique, record);
}

/* The input declares the kinds of record, and then fills one and spoils it on the wire. */
bool fuzz_sync_records(struct bytes input)
{
    struct dve_record_kind kinds[3] = {0};
    const struct dve_technique technique = {.kinds = kinds, .kind_count = 1 + input_byte(&input) % 3};
    for (size_t kind = 0; kind < technique.kind_count; kind++)
        for (size_t i = 0; i < DVE_FIELD_LIMIT; i++)
            kinds[kind].fields[i] =
                (struct dve_field){input_byte(&input) % (DVE_FIELD_POINT + 1), i * sizeof(struct point)};
    struct sync_record record = {input_byte(&input) % technique.kind_count};
    const uint8_t place = input_byte(&input), cut = input_byte(&input);
    const struct bytes damage = input_take(&input, input_byte(&input) % 8);
    put_raw((uint8_t *)record.members, input_take(&input, sizeof record.members));

    uint8_t packet[SYNC_RECORD_LIMIT + 8], again[SYNC_RECORD_LIMIT];
    const size_t size = (size_t)(sync_record_put(packet, &technique, record.kind, record.members) - packet);
    assert_true(read_record((struct bytes){packet, size}, &technique, &record));
    assert_int_equal(sync_record_put(again, &technique, record.kind, record.members) - again, size);
    assert_memory_equal(packet, again, size);

    put_raw(packet + place % size, damage);
    if (!read_record((struct bytes){packet, cut % 2 ? size : cut / 2 % size + 1}, &technique, &record))
        return false;
    assert_true(record.kind < technique.kind_count);
    return true;
}
