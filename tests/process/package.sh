#!/bin/bash
# Runs the main job as an ordinary user, outside the checkout: from a clone of HEAD, from `cmake --install`, and
# from the .deb. It builds everything afresh, so it is a command of its own. It needs root, and changes nothing on
# this machine: the package goes into an overlay that only this script sees.
set -euo pipefail

if ((EUID != 0)); then
    echo "skipped: installing a package needs root" >&2
    exit 77
fi
if [[ ${1:-} != --in-namespace ]]; then
    work=$(mktemp -d)
    trap 'rmdir "$work"' EXIT
    unshare --mount "$0" --in-namespace "$work"
    exit
fi

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$2
mount -t tmpfs -o mode=755 tmpfs "$work"
git clone --quiet --bare "$root" "$work/dve.git"
mkdir "$work/home"
chown -R nobody "$work/home" "$work/dve.git"
cd "$work/home"

as_user() {
    setpriv --reuid nobody --regid nogroup --clear-groups env -i HOME="$work/home" PATH=/usr/bin:/bin "$@"
}

# main_job DVE FOLDER. Exit status 1 alone may only mean that a loaded machine made the bots late.
main_job() {
    as_user "$1" run --duration 2s --warmup 0 --move-period 200ms --out "$2" || (($? == 1))
    grep -q '"complete": 4000' "$2/summary.json"
    as_user "$1" eval "$2" --json | grep -q '"clients": 400'
}

# plugins DVE PREFIX: builds each example from what is installed there, and runs them all together.
plugins() {
    local example command
    for example in follow box nearest orbit tag; do
        as_user cc -shared -fPIC -O2 -I "$2/include" "$2/share/doc/dve/examples/$example.c" -o $example.so -lm
    done
    for command in sim run; do
        rm -rf plugged
        as_user "$1" $command --avatars 50 --duration 2s --warmup 0 --move-period 200ms --replication snapshot \
            --budget 64kbit --alloc follow.so --sync box.so --priority nearest.so --movement orbit.so --logic tag.so \
            --out plugged || (($? == 1))
        grep -q '"planned": 500' plugged/summary.json
        if grep 'the plug-in' plugged/summary.json; then
            exit 1
        fi
    done
}

echo "== from a clone"
as_user git clone --quiet "file://$work/dve.git" checkout
as_user checkout/deploy/bootstrap.sh run || (($? == 1))
grep -q '"clients": 400' runs/*-eval/summary.json
main_job checkout/build/bin/dve from-clone

as_user cmake --install checkout/build --prefix "$work/home/my prefix" >/dev/null
as_user cpack --config checkout/build/CPackConfig.cmake -B "$work/home/package"
rm -rf checkout

echo "== from cmake --install"
main_job "my prefix/bin/dve" from-prefix
plugins "my prefix/bin/dve" "my prefix"

echo "== from the .deb"
dpkg-deb --field package/dve_*.deb Depends | grep libuv1
for folder in /usr /etc /var; do
    mkdir -p "$work/upper$folder" "$work/scratch$folder"
    mount -t overlay -o "lowerdir=$folder,upperdir=$work/upper$folder,workdir=$work/scratch$folder" overlay $folder
done
dpkg --install package/dve_*.deb
main_job dve from-package
plugins dve /usr
echo "passed"
