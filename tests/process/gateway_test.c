/* The DIS gateway against a live `dve run`, Open-DIS and real PDUs. */
#include "client/dis/pdu.h"
#include "common/base/memory.h"
#include "tests/support/open_run.h"

#define ORIGIN "-33.8568,151.2153"

static void check_with_tshark(json_t *heard)
{
    need("command -v tshark && command -v text2pcap", "tshark");
    json_t *decoded = json_lines(output_of(shell(
        "text2pcap -q -u 3000,3000 heard.txt heard.pcap >&2 && tshark -n -r heard.pcap -Y 'dis && "
        "!_ws.malformed' -T fields "
        "-E separator=, -E occurrence=f -e dis.exer_id -e dis.pdu_type -e dis.pdu_length -e "
        "dis.entity_id_entity "
        "-e dis.entity_location.x -e dis.entity_location.y -e dis.entity_location.z | sed 's/.*/[&]/'")));
    assert_int_equal(json_array_size(decoded), json_array_size(heard));
    for (size_t i = 0; i + 1 < json_array_size(heard); i++) {
        json_t *ours = json_array_get(heard, i);
        const double expected[] = {9,
                                   1,
                                   144,
                                   number_at(ours, "id.2"),
                                   number_at(ours, "location.0"),
                                   number_at(ours, "location.1"),
                                   number_at(ours, "location.2")};
        for (size_t field = 0; field < COUNT_OF(expected); field++)
            assert_near(number_at(decoded, text_printf("%zu.%zu", i, field)), expected[field], 1e-6);
    }
}

static void open_dis_exchanges_positions_with_bots(void **state)
{
    (void)state;
    need_node_module("open-dis");
    const unsigned in = free_port(), out = free_port();
    const struct point entity = {31000.25, 42000.5};
    start_run(text_printf("--servers 2 --avatars 100 --movement still --world 50000 --aoi 10000 --dis-listen "
                          "127.0.0.1:%u --dis-send 127.0.0.1:%u --dis-origin " ORIGIN,
                          in, out));
    await_run_time(run.folder, 0);
    await_success("test -d %s/parts/dis", run.folder);
    const struct outcome clash = shell(
        "dve-dis --main %s --secret-file secret --dir unused --dis-listen 127.0.0.1:%u", run.address, in);
    assert_int_equal(clash.status, 1);
    assert_contains(clash.err, "address already in use");
    json_t *heard = json_lines(output_of(shell(
        "node '" DVE_SOURCE_DIR "/tests/node/simulator.js' %u %u " ORIGIN " %.2f,%.2f,3000 40 heard.txt", in,
        out, entity.x, entity.y)));
    await_success("grep -q 'c2147483648 destroy' %s/parts/main/state.log", run.folder);
    json_t *summary = stop_run();
    assert_true(point_within(logged_position("c2147483648"), entity, 0.01));
    assert_int_equal(json_array_size(heard), 40 + 1);
    for (size_t i = 0; i < 40; i++) {
        json_t *pdu = json_array_get(heard, i);
        const struct point bot = logged_position(json_string_value(json_at(pdu, "marking")));
        assert_true(point_within(bot, entity, 10000));
        assert_true(point_within(
            bot, (struct point){number_at(pdu, "position.0"), number_at(pdu, "position.1")}, 0.01));
    }
    assert_int_equal(number_at(summary, "dis.entities"), 1);
    assert_int_equal(number_at(summary, "dis.skipped"), 0);
    assert_true(number_at(summary, "dis.pdus_in") >= 2 && number_at(summary, "dis.pdus_out") >= 40);
    assert_int_equal(number_at(summary, "moves.complete"), number_at(summary, "moves.sent"));
    check_with_tshark(heard);
}

/* Real PDUs, as one bundle and then cut off, at a gateway that hears its own broadcasts. */
static void a_gateway_started_by_hand_ignores_its_own_pdus(void **state)
{
    (void)state;
    const char *samples = sample_path("dis");
    need("command -v socat", "socat");
    const char *address = text_printf("127.255.255.255:%u", free_port());
    start_run("--servers 1 --avatars 5 --world 10 --aoi 100");
    const char *gateway = text_printf("dve-dis --main %s --secret-file secret --dis-listen", run.address);
    assert_int_equal(shell("%s %s --dir unused --dis-origin 91,0", gateway, address).status, 2);

    job_start("dis", "%s %s --dis-send %s --dir gateway", gateway, address, address);
    await_success("grep -q 'listening for DIS' dis.err");
    job_start("echo", "socat -u UDP-RECV:%s,bind=127.255.255.255,reuseaddr STDOUT", strchr(address, ':') + 1);
    output_of(shell("cat '%s'/*.raw >bundle && head -c 100 bundle >cut && for file in bundle cut; do "
                    "socat -u FILE:$file UDP-DATAGRAM:%s,broadcast; done",
                    samples, address));
    await_success("grep -aq c4 echo.out && test $(wc -c <echo.out) -gt 5000");
    assert_int_equal(number_at(stop_run(), "outside_avatars"), 4);
    const struct outcome outcome = job_wait("dis");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "--dis-origin 42.88248");
    assert_contains(outcome.err, "4 entities; 6 PDUs in");
    assert_contains(outcome.err, "3 skipped");
}

/* In a network namespace with two cards, while an entity reports on the second. "heard" gets what leaves
 * there. */
static struct outcome run_with_two_cards(const char *route, const char *options)
{
    scratch_file(
        "cards.sh",
        text_printf("PATH=$PATH:/usr/sbin:/sbin; ip link set lo up\n"
                    "for n in 1 2; do ip link add card$n type veth peer far$n; ip link set far$n up\n"
                    "  ip addr add 10.0.$n.1/24 dev card$n; ip link set card$n up; done\n"
                    "%s\n"
                    "timeout 60 socat -u UDP-RECV:3001,ip-add-membership=239.1.2.4:card2 CREATE:heard &\n"
                    "listener=$!\n"
                    "for n in $(seq 600); do sleep 0.1\n"
                    "  socat -u FILE:pdu UDP-DATAGRAM:239.1.2.3:3000,ip-multicast-if=10.0.2.1; done &\n"
                    "dve run --servers 1 --avatars 2 --aoi 5 --warmup 0 --duration 1s --move-period 100ms "
                    "--json " PATIENT "--dis-listen 239.1.2.3:3000 --dis-send 239.1.2.4:3001 %s\n"
                    "status=$?; kill $listener $!; wait; exit $status\n",
                    route, options));
    return shell("unshare -rn sh cards.sh");
}

static void multicast_uses_the_chosen_interface(void **state)
{
    (void)state;
    need("command -v socat && PATH=$PATH:/usr/sbin:/sbin unshare -rn ip link add type veth",
         "socat and network namespaces");
    uint8_t pdu[ENTITY_STATE_SIZE];
    pdu_write(pdu,
              &(struct entity_state){6, 1, {1, 1, 1}, .location = place_location((struct place){56, 8})});
    assert_true(g_file_set_contents(scratch_path("pdu"), (char *)pdu, sizeof pdu, NULL));
    const char *route = "ip route add default dev card1";

    assert_contains(run_with_two_cards("", "").err, "--dis-interface");
    assert_contains(run_with_two_cards("", "--dis-interface card3").err, "card2");
    const struct outcome deaf = run_with_two_cards(route, "");
    assert_int_equal(number_at(parse_json(deaf.out), "dis.entities"), 0);
    assert_contains(deaf.out, "the DIS gateway heard no entity");
    assert_int_equal(
        number_at(parse_json(run_with_two_cards(route, "--dis-interface card2").out), "dis.entities"), 1);
    assert_int_equal(shell("test -s heard").status, 0);
    assert_int_equal(
        number_at(parse_json(run_with_two_cards("", "--dis-interface 10.0.2.1").out), "dis.entities"), 1);
}

int main(void)
{
    jobs_tag_processes();
    const struct CMUnitTest tests[] = {
        job_test(open_dis_exchanges_positions_with_bots),
        job_test(multicast_uses_the_chosen_interface),
        job_test(a_gateway_started_by_hand_ignores_its_own_pdus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
