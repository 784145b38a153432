#!/bin/bash
# Usage: lan.sh [--slurm] COMMAND...
# Runs COMMAND on a machine of a small LAN: four more hosts, h1 to h4, each with its own network, sshd, home and
# temporary folder. h3's clock is 5000 s ahead. With --slurm they are also the nodes of a Slurm cluster.
# All of it lives in nameless namespaces, which go when COMMAND ends. Exits 77 where they cannot be made.
#
#   this machine  10.77.0.100                            DVE_LAN is a folder that every host sees
#   hN            10.77.0.N, fd77::N, hN.lan             `ip link set to-hN down` cuts its link
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

readonly LAN=/run/lan HOSTS=(1 2 3 4)
readonly OWN=$LAN/own # differs from host to host

skip() {
    echo "skipped: $1" >&2
    exit 77
}

enter_namespaces() {
    local needed=(ip tc sshd ssh ssh-keygen unshare nsenter) program
    [[ $1 == --slurm ]] && needed+=(munged slurmctld slurmd srun)
    ((EUID == 0)) || skip "hosts in network namespaces need root"
    for program in "${needed[@]}"; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
    unshare --net --pid --time --mount-proc --fork true || skip "this machine does not allow the namespaces"
    DVE_LAN=$LAN/shared exec unshare --net --pid --uts --mount-proc --kill-child "$0" "$@"
}

# await WHAT COMMAND...
await() {
    for _ in {1..600}; do
        "${@:2}" 2>/dev/null && return
        sleep 0.05
    done
    echo "lan.sh: $1 did not come up" >&2
    tail -n 20 $LAN/*.log >&2
    exit 1
}

make_own_folders() {
    mount -t tmpfs tmpfs $OWN
    mkdir -p $OWN/home/.ssh $OWN/tmp $OWN/spool
}

make_files() {
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir -p /run/sshd $OWN $LAN/shared
    make_own_folders
    sed "s|^root:.*|root:*:0:0::$OWN/home:/bin/sh|" /etc/passwd >$LAN/passwd
    mount --bind $LAN/passwd /etc/passwd
    {
        printf '127.0.0.1 localhost\n10.77.0.100 desk\n'
        for n in "${HOSTS[@]}"; do echo "10.77.0.$n h$n.lan"; done
    } >$LAN/hosts
    mount --bind $LAN/hosts /etc/hosts
    hostname desk

    ssh-keygen -q -t ed25519 -N '' -f $LAN/key
    echo "* $(cat $LAN/key.pub)" >$OWN/home/.ssh/known_hosts
    # The names h1 to h4 exist only here.
    printf '%s\n' "IdentityFile $LAN/key" "KexAlgorithms curve25519-sha256" "Host h?" "HostName %h.lan" \
        >$OWN/home/.ssh/config
    # One connection with one session is all that a host allows at a time.
    printf '%s\n' "HostKey $LAN/key" "AuthorizedKeysFile $LAN/key.pub" "StrictModes no" "UsePAM no" \
        "MaxStartups 1" "MaxSessions 1" "SetEnv TMPDIR=$OWN/tmp DVE_TEST_TAG=${DVE_TEST_TAG:-}" >$LAN/sshd_config
}

make_network() {
    ip link set lo up
    ip link add name switch type bridge
    ip address add 10.77.0.100/24 dev switch
    ip address add fd77::100/64 dev switch nodad
    ip link set switch up
    for n in "${HOSTS[@]}"; do
        ip netns add "h$n"
        ip link add "to-h$n" master switch up type veth peer name eth0 netns "h$n"
        ip -netns "h$n" -batch - <<<"link set lo up
            address add 10.77.0.$n/24 dev eth0
            address add fd77::$n/64 dev eth0 nodad
            link set eth0 up"
    done
}

be_host() {
    hostname "$1"
    make_own_folders
    # Login scripts do print things.
    echo "printf 'Welcome to $1'" >$OWN/home/.ssh/rc
    if [[ -e $LAN/slurm.conf ]]; then slurmd -D -N "$1" & fi
    exec "$(command -v sshd)" -D -e -f $LAN/sshd_config -o PidFile=none
}

start_hosts() {
    local clock
    for n in "${HOSTS[@]}"; do
        clock=()
        ((n == 3)) && clock=(--time --monotonic 5000 --boottime 5000)
        nsenter --net="/run/netns/h$n" unshare --mount --uts "${clock[@]}" --fork "$0" --host "h$n" &>"$LAN/h$n.log" &
    done
    for n in "${HOSTS[@]}"; do
        await "sshd on h$n" grep -q 'listening on ::' "$LAN/h$n.log"
    done
}

start_slurm_controller() {
    mkdir -p /run/munge $LAN/state
    head -c 128 /dev/urandom >$LAN/munge.key
    chmod 600 $LAN/munge.key
    munged --foreground --force --key-file $LAN/munge.key --seed-file $LAN/munge.seed &>$LAN/munge.log &
    await munged test -S /run/munge/munge.socket.2
    export SLURM_CONF=$LAN/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=lan
SlurmctldHost=desk
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MailProg=/bin/true
StateSaveLocation=$LAN/state
SlurmdSpoolDir=$OWN/spool
SlurmdPidFile=$OWN/slurmd.pid
NodeName=h[1-4] NodeAddr=h1.lan,h2.lan,10.77.0.3,10.77.0.4 CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
    slurmctld -D &>$LAN/slurmctld.log &
}

# shellcheck disable=SC2317 # await calls it
nodes_are_idle() {
    [[ $(sinfo --noheader --format='%D %t') == "${#HOSTS[@]} idle" ]]
}

[[ $1 == --host ]] && be_host "$2"
[[ $$ == 1 && -v DVE_LAN ]] || enter_namespaces "$@"

make_files
make_network
if [[ $1 == --slurm ]]; then
    shift
    start_slurm_controller
fi
start_hosts
[[ -e $LAN/slurm.conf ]] && await Slurm nodes_are_idle
unset SSH_AUTH_SOCK
HOME=$OWN/home TMPDIR=$OWN/tmp "$@"
# Not a tail call: as process 1 this shell must stay, to reap orphans.
exit
