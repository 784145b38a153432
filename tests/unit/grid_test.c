#include "common/base/memory.h"
#include "common/base/rng.h"
#include "common/base/slots.h"
#include "common/world/grid.h"
#include "tests/support/testing.h"

enum {
    POINTS = 600,
};

/* Half the points lie on a lattice of the radius, so that many are identical, or exactly on an edge. */
static struct point draw(struct rng *rng, double origin, double radius)
{
    if (rng_below(rng, 2))
        return (struct point){origin + radius * ((double)rng_below(rng, 13) - 6),
                              origin + radius * ((double)rng_below(rng, 13) - 6)};
    return (struct point){origin + radius * 8 * rng_normal(rng), origin + radius * 8 * rng_normal(rng)};
}

static void search_equals_brute_force(void **state)
{
    (void)state;
    const double origins[] = {0, -3.5, 1e9, -9e14}, radii[] = {0.11, 1, 1e-7, 1e6};
    const double stretches[] = {1, 1, 0, 0.3, 3, 1e4};
    for (uint64_t seed = 0; seed < 16; seed++) {
        const double origin = origins[seed % 4], radius = radii[seed / 4];
        struct rng rng = rng_stream(seed, "grid", 0);
        struct grid *grid = grid_new(radius);
        struct point points[POINTS] = {0};
        bool present[POINTS] = {0};
        for (int step = 0; step < 3000; step++) {
            const uint32_t slot = rng_below(&rng, POINTS);
            present[slot] = rng_below(&rng, 5);
            points[slot] = draw(&rng, origin, radius);
            present[slot] ? grid_put(grid, slot, points[slot]) : grid_remove(grid, slot);

            const double reach = radius * stretches[step % COUNT_OF(stretches)];
            const struct found found = grid_search(grid, points[slot], reach, slot);
            int times[POINTS] = {0};
            for (size_t i = 0; i < found.count; i++)
                times[found.slots[i]]++;
            for (uint32_t i = 0; i < POINTS; i++)
                if (times[i] != (i != slot && present[i] && point_within(points[slot], points[i], reach)))
                    fail_msg("seed %d, step %d: point %u found %d times", (int)seed, step, i, times[i]);
        }
        grid_free(grid);
    }
}

static void slots_agree_with_glib(void **state)
{
    (void)state;
    struct rng rng = rng_stream(1, "slots", 0);
    struct slots slots = {0};
    g_autoptr(GHashTable) expected = g_hash_table_new(NULL, NULL);
    for (int step = 0; step < 100000; step++) {
        const uint64_t id = rng_below(&rng, 500) << (step % 2 * 20);
        const uint32_t slot = GPOINTER_TO_UINT(g_hash_table_lookup(expected, GSIZE_TO_POINTER(id))) - 1;
        assert_int_equal(slots_find(&slots, id), slot);
        if (slot == NO_SLOT) {
            g_hash_table_insert(expected, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(slots_take(&slots, id) + 1));
        } else {
            slots_release(&slots, id);
            g_hash_table_remove(expected, GSIZE_TO_POINTER(id));
        }
        assert_int_equal(slots_count(&slots), g_hash_table_size(expected));
    }
    assert_true(slots.end <= 1000);
    slots_clear(&slots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(search_equals_brute_force),
        cmocka_unit_test(slots_agree_with_glib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
