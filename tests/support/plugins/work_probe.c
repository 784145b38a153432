/* Deals clients out in turn, and writes down the measurements that it has in the third second. */
#include <dve/strategy.h>
#include <math.h>
#include <stdio.h>

static double neighbours(const struct dve_world *world, const struct dve_client *client)
{
    double count = -1;
    for (const struct dve_client *other = world->clients; other < world->clients + world->client_slots;
         other++) {
        const double x = other->x - client->x, y = other->y - client->y;
        count += x * x + y * y <= world->radius * world->radius;
    }
    return count;
}

/* Writes each client's work beside its neighbours, and each server's size and CPU. */
static void write_report(const struct dve_world *world)
{
    FILE *file = fopen(world->text(world, "report"), "w");
    if (!file)
        return;
    fputs("{\"clients\": [", file);
    for (uint32_t i = 0; i < world->client_slots; i++)
        fprintf(file, "%s[%g, %g]", i ? "," : "", neighbours(world, &world->clients[i]),
                isnan(world->client_work[i]) ? -1 : world->client_work[i]);
    fputs("], \"servers\": [", file);
    for (uint32_t i = 0; i < world->server_count; i++) {
        const uint32_t slot = world->server_order[i];
        fprintf(file, "%s[%u, %g]", i ? "," : "", world->servers[slot].capacity,
                isnan(world->server_cpu[slot]) ? -1 : world->server_cpu[slot]);
    }
    fputs("]}\n", file);
    fclose(file);
}

static int64_t decide(void *state, const struct dve_world *world, const uint32_t *waiting, size_t count)
{
    (void)state;
    for (size_t i = 0; i < count; i++)
        world->assign(world, waiting[i],
                      world->server_order[world->clients[waiting[i]].id % world->server_count]);
    if (world->time >= 2000000000 && world->time < 3000000000)
        write_report(world);
    return DVE_NEVER;
}

const struct dve_strategy dve_plugin = {
    .version = DVE_STRATEGY_VERSION,
    .name = "work_probe",
    .params = (const struct dve_param[]){{"report", "", "The file to write"}, {0}},
    .decide = decide,
    .reads_work = true,
};
