#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <unistd.h>

void write_input(const char *path, struct bytes contents)
{
    unlink(path);
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, contents.data, contents.size), contents.size);
    close(file);
}

const char *file_of(struct bytes contents)
{
    static const char *path;
    path = path ? path : scratch_path("input");
    write_input(path, contents);
    return path;
}

bool judged(bool accepted, const struct error *error)
{
    if (!accepted && (error->status != STATUS_BAD_INPUT || !*error->message))
        fail_msg("refused with status %d: %s", error->status, error->message);
    return accepted;
}

// clang-format off
const struct fuzz_target FUZZ_TARGETS[] = {
    {"server", fuzz_server, 60},
    {"main", fuzz_main_server, 60},
    {"client", fuzz_client, 60},
    {"snapshot-server", fuzz_snapshot_server, 60},
    {"snapshot-client", fuzz_snapshot_client, 60},
    {"snapshots", fuzz_snapshots, 2000},
    {"stranger", fuzz_stranger, 30},
    {"dis", fuzz_dis, 40},
    {"driver", fuzz_driver, 300,
     {"{\"op\":\"ready\"}\n{\"op\":\"joined\",\"avatar\":0}\n{\"op\":\"pong\",\"id\":0}\n"
      "{\"op\":\"see\",\"avatar\":0,\"other\":1,\"x\":0.5,\"y\":-1e3,\"vx\":1,\"vy\":0,\"time\":0.1}\n"
      "{\"op\":\"see\",\"avatar\":0,\"other\":2,\"x\":0,\"y\":0,\"time\":null}\n\n{\"op\":\"lose\",\"avatar\":0,\"other\":1}\n",
      "{\"op\":\"joined\",\"avatar\":1}\n{\"op\":\"bytes\",\"avatar\":1,\"down\":10,\"up\":5}\n\n\n"
      "{\"op\":\"bytes\",\"avatar\":1,\"down\":9e15,\"up\":7,\"down_packets\":3,\"up_packets\":1}\n"}},
    {"sync-records", fuzz_sync_records, 2000},
    {"documents", fuzz_documents, 100},
    {"gzip", fuzz_gzip, 500},
    {"texts", fuzz_texts, 400,
     {"v delay=1ms, 2s,none\nv param.box-period=1s,2s\nv at=5s:crowd:0.5,0.5,1s:kill:s0\nv priority=error,replication=forward\n",
      "m max:servers.cpu_percent\nm classes.a.asr_ms.p99\np view.position_error.mean,sum:servers.client_bytes_per_s\n"
      "s East US,west europe, 3\n",
      "g 0::/a/b\ng 4:cpu,cpuacct:/\nq 150000 100000\nq max 100000\n",
      "r 0.5,1,2,1,0,0,3,4,,\nr 0.5,1,2,7,1,0,3.5,4,3.4,4\nr 0.5,1,2,8,0,1,,,9,9\n"}},
    {"logfile", fuzz_logfile, 600,
     {"0 s0 create server 1\n0 s1 create server 2\n0 update set data 1 1 0\n0 overfull set time 30\n"
      "0 c0 create client 0 0\n0 c1 create client 0.5 -1e-3\n0 c0 assign s0\n0 c1 assign s1\n"
      "1 c0 update 0.25 0.5 3\n1.5 c1 assign s0\n2 s1 destroy\n3 c1 destroy\n",
      "0 path set time 10\n0 n0 latency n1 0.04\n0 n1 latency n0 0.05\n0 s0 site n0 0.001\n0 c0 site n1\n0 c1 site n0 0.02\n"
      "0 s0 create server 2\n0 c0 create client 0 0\n0 c1 create client 0 0\n0 c0 assign s0\n0 c1 assign s0\n1 c0 update 0 0\n",
      "# dve-log 1 state\n0 c7 create client 1 1 # name\r\n1 p1 create update c7 2 2 1\n1 p1 send\n"
      "1.25 p1 receive\n1.25 p1 destroy\n2 c7 destroy\n2 c7 create client 3 3\n",
      "0 s0 create server 9\n0 assign set data 1 1 0 0\n0 c0 create client 0 0\n0 p0 create assign c0 s0\n"
      "0 p0 send\n1 p0 receive\n1 p0 destroy\n2 c0 update 1 1\n"}},
    {"table", fuzz_table, 300,
     {"time,id,x,y\n0,a,1.5,-2\n0.5,\"b, c\",3,4\n1,a,2,2\n90,a,,\n",
      "\xef\xbb\xbfTitle\r\n\r\nTimestamp;Player;Pos X;Pos Y;Map\r\n2020-01-02T03:04:05Z;7;1,5;2,5;m\r\n"
      "2020-01-02 04:04:06.5+01:00;7;2,5;3;m\r\n",
      "# id\ttime\tx\ty\tz\n1\t0\t0.1\t0.2\t0\n1\t1\t0.3\t5e-1\t0\n",
      "time,lat,lon\n13/05/2024 9:00 PM,60,10\n12.5.24 21:00:01,60.1,10\n13 May 2024 21:01,60,10.1\n"}},
    {"wide", fuzz_wide, 200,
     {"t,x0,y0,z0,vx0,vy0,b_x,b_y\n0,1,2,0,1,1,3,4\n1,5,6,0,1,1,,\n",
      ",,4,,9,\nFrame,Time [s],Ann,,Bo,\n1,0.04,1,2,3,4\n", "t,a,,b,\n,lat,lon,lat,lon\n0,1,2,1,2\n"}},
    {"gpx", fuzz_gpx, 300,
     {"<gpx><trk><name>A walk by the river and back over the bridge</name><trkseg><trkpt lat='50' lon='4'>"
      "<time>2024-03-01T09:00:00Z</time></trkpt></trkseg><trkseg><trkpt lat='50.1' lon='4'><time>"
      "2024-03-01T10:00:05.5+01:00</time></trkpt></trkseg></trk></gpx>"}},
    {"fcd", fuzz_fcd, 300,
     {"<!-- <fcd-output.geo value=\"true\"/> --><fcd-export><timestep time='0'><vehicle id='a' x='1' y='2'/>"
      "</timestep><timestep time='1'><vehicle id='a' x='1.1' y='2'/><person id='a' x='1' y='2'/></timestep>"
      "</fcd-export>"}},
    {"ns2", fuzz_ns2, 200,
     {"$node_(0) set X_ 1.5\n$node_(0) set Y_ 2\n$node_(0) set Z_ 0\n# note\n"
      "$ns_ at 1.0 \"$node_(0) setdest 10 20 1e-7\"\n$ns_ at 3e8 \"$node_(0) setdest 0 0 0.5\"\n"
      "$ns_ at 4e8 \"$node_(0) set X_ 7\"\n$ns_ at 4e8 \"$node_(0) setdest 1 2 3 4\"\n"}},
    {"bonnmotion", fuzz_bonnmotion, 200,
     {"0 1 2 2e8 3 4 5e8 5.5 6\n0.0 7 8 1 7 8\n", "#3D\n0 1 2 0 10 3 4 0\n"}},
    {"one", fuzz_one, 200, {"0 10 0 100 0 100\n0 a 1 2\n0 b 3 4\n5 a 5.5 6\n10 b 7 8\n"}},
    {"stations", fuzz_stations, 500,
     {"station a 0 0.5 0 5s 0.1 # first\nstation b,1,1,1s,2min,0\nedge a b\nedge b a\n"}},
    {"scenario", fuzz_scenario, 500,
     {"[world]\nservers = 3\navatars: 10 ; few\naoi=0.2\nloss = 1%\nduration = 1.5min\nhold = auto\n"
      "move-bytes = 1KiB\nat = 10s:kill:s2\nat = 5s:crowd:0.5,0.5\nparam = a=b\npin = on\n",
      "alloc = \"multi:grid+regions:/a b\"\nat = 1s:alloc:refine\nsync = t1\npacing = spread\n"
      "dis-listen = [::1]:3000\ndis-origin = 56.1,-8.4\nseed = 18446744073709551615\n",
      "class = mobile share=30% delay=25ms..60ms loss=1% loss-burst=3 bandwidth=1Mbit\n"
      "class = npc, share = 0.1; sees=off movement='still'\ncapacity = 10/20/30\nautoscale = 2..8\n",
      "replication = snapshot\nbudget = 256kbit\npriority = distance\nview-margin = 10%\nprecision = 0.01\n"
      "server-bandwidth = 1Gbit\nscore = auto\ndelay = 5ms..20ms\n"
      "input = 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef /a/b.log\n"}},
    {"sites", fuzz_sites, 500,
     {"Round trips\nSource;East US;b;c\nEast US;;10,5;20\nb;11;0;n/a\nc;20 ms;30;\n", "0 1 2.5\n1 0 3\n2 3 0\n",
      ",0,1,2\n0,0,5,6\n1,5,0,7\n2,6,7,0\n", "a b c\na 0\nb 4 0\nc 5 6 0\n"}},
    {"regions", fuzz_regions, 500, {"# map\nregion s0 -inf -inf 0.5 inf\nregion s1 0.5 -1e3 inf 2\n"}},
    {"hosts", fuzz_hosts, 500,
     {"a.invalid main\nme@b.invalid servers=3 bots address=127.0.0.1 bin=/opt/dve # note\n::1 servers\n"}},
    {0},
};
// clang-format on
