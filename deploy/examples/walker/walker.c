/* Walks an avatar along the diagonal of the unit square, and prints whom it meets.
 *
 *     cc walker.c $(pkg-config --cflags --libs dve) -o walker
 *     dve run --listen 127.0.0.1:7000 --secret-file world.secret --alloc grid --move-period 200ms &
 *     ./walker 127.0.0.1:7000 world.secret */
#include <dve/client.h>
#include <stdio.h>

enum {
    STEPS = 20,
};

static void on_enter(void *context, uint32_t avatar, const struct dve_move *move)
{
    (void)context, (void)avatar;
    printf("c%u enters at %.3f, %.3f\n", move->avatar, move->x, move->y);
}

static void on_leave(void *context, uint32_t avatar, uint32_t neighbour)
{
    (void)context, (void)avatar;
    printf("c%u leaves\n", neighbour);
}

static bool walk(struct dve_connection *world, struct dve_error *error)
{
    const uint32_t avatar = dve_join(world, DVE_NEW_AVATAR, 0.1, 0.1, error);
    enum dve_state state = avatar == DVE_NO_AVATAR ? DVE_FAILED : DVE_RUNNING;
    for (int step = 0; step <= STEPS && state == DVE_RUNNING; step++) {
        const double along = 0.1 + 0.8 * step / STEPS;
        struct dve_move move = {avatar, along, along, .payload = "hello", .payload_size = 5};
        if (!dve_send_move(world, &move, error))
            return false;
        while (state == DVE_RUNNING && dve_run_time(world) < move.time + dve_get_rules(world)->move_period)
            state = dve_poll(world, 5, error);
        printf("at %.2f, %.2f on server %d\n", move.x, move.y, dve_avatar_server(world, avatar));
    }
    return state != DVE_FAILED;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: walker HOST:PORT SECRET-FILE\n");
        return 2;
    }
    const struct dve_settings settings = {
        .address = argv[1], .secret_file = argv[2], .callbacks = {.enter = on_enter, .leave = on_leave}};
    struct dve_error error;
    struct dve_connection *world = dve_connect(&settings, &error);
    const bool done = world && walk(world, &error);
    if (!done)
        fprintf(stderr, "walker: %s\n", error.message);
    dve_close(world);
    return !done;
}
