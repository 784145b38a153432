#include "common/alloc/sequence.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/base/order.h"

/* The moves from one server to another, which stay together. */
struct transfer {
    const struct move *moves;
    size_t count;
};

/* A server's moves that are still to be made. */
struct traffic {
    int64_t leaving, joining;
};

static int compare_moves(const void *left, const void *right)
{
    const struct move *a = left, *b = right;
    return ORDER(a->to, b->to) ?: ORDER(a->from, b->from) ?: ORDER(a->client, b->client);
}

/* The moves that it would wrongly precede by going now, less those that it would rightly precede. */
static int64_t harm(const struct traffic *traffic, const struct move *move)
{
    return traffic[move->to].leaving - (move->from == DVE_NONE ? 0 : traffic[move->from].joining);
}

static void add_traffic(struct traffic *traffic, const struct move *move, int64_t count)
{
    traffic[move->to].joining += count;
    if (move->from != DVE_NONE)
        traffic[move->from].leaving += count;
}

void sequence_moves(struct move *moves, size_t count, uint32_t server_slots)
{
    g_autofree struct move *sorted = g_memdup2(moves, count * sizeof *moves);
    g_autofree struct transfer *transfers = memory_new(count, sizeof *transfers);
    g_autofree struct traffic *traffic = memory_new(server_slots, sizeof *traffic);
    qsort(sorted, count, sizeof *sorted, compare_moves);
    size_t waiting = 0;
    for (const struct move *move = sorted; move < sorted + count; move++) {
        if (move == sorted || move->to != move[-1].to || move->from != move[-1].from)
            transfers[waiting++].moves = move;
        transfers[waiting - 1].count++;
        add_traffic(traffic, move, 1);
    }
    while (waiting) {
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < waiting; i++)
            least = MIN(least, harm(traffic, transfers[i].moves));
        size_t kept = 0;
        for (size_t i = 0; i < waiting; i++) {
            const struct transfer transfer = transfers[i];
            if (harm(traffic, transfer.moves) > least) {
                transfers[kept++] = transfer;
                continue;
            }
            add_traffic(traffic, transfer.moves, -(int64_t)transfer.count);
            moves = mempcpy(moves, transfer.moves, transfer.count * sizeof *moves);
        }
        waiting = kept;
    }
}
