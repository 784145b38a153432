#include "bench/offline/eval/locality.h"

enum {
    FEWEST_WORTH_SORTING = 256,
};

struct keyed_client {
    uint32_t slot, cell;
};

/* Puts a zero between each two of the low 16 bits. */
static uint32_t spread_bits(uint32_t bits)
{
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

void locality_sort(const struct arena *arena, uint32_t *clients, size_t count)
{
    if (count < FEWEST_WORTH_SORTING)
        return;
    struct bounds box = EMPTY_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds_include(&box, arena->clients.items[clients[i]].position);
    size_t side = 1;
    while (side * side < count)
        side *= 2;
    const double scale = ((double)side - 0.5) / fmax(fmax(bounds_size(box).x, bounds_size(box).y), 1e-100);

    struct keyed_client *keyed = memory_new(count, sizeof *keyed);
    uint32_t *starts = memory_new(side * side + 1, sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        const struct point position = arena->clients.items[clients[i]].position;
        const uint32_t column = (uint32_t)((position.x - box.min.x) * scale);
        const uint32_t row = (uint32_t)((position.y - box.min.y) * scale);
        keyed[i] = (struct keyed_client){clients[i], spread_bits(column) | spread_bits(row) << 1};
        starts[keyed[i].cell + 1]++;
    }
    for (size_t cell = 1; cell < side * side; cell++)
        starts[cell] += starts[cell - 1];
    for (size_t i = 0; i < count; i++)
        clients[starts[keyed[i].cell]++] = keyed[i].slot;
    free(starts);
    free(keyed);
}
