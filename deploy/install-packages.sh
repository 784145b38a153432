#!/bin/bash
# install-packages.sh LIST...: installs what is missing of deploy/packages/LIST.txt.
set -euo pipefail
cd "$(dirname "$0")/packages"

readonly SERVICE_POLICY=/usr/sbin/policy-rc.d

say() { echo "dve: $*" >&2; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# The names in an entry such as "a|b?".
choices() { tr '|?' '  ' <<<"$1"; }

is_present() {
    local name
    for name in $(choices "$1"); do
        # A program of that name from elsewhere will do; Debian's npm even conflicts with other builds of Node.
        if command -v "$name" >/dev/null ||
            [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null) == installed* ]]; then
            return 0
        fi
    done
    return 1
}

first_available() {
    local name
    for name in $(choices "$1"); do
        if [[ $(LC_ALL=C apt-cache policy "$name") == *'Candidate: '[0-9]* ]]; then
            echo "$name"
            return 0
        fi
    done
    return 1
}

# The tests start their own sshd and Redis, so the system's must run neither now nor after a reboot.
install_without_services() {
    if [[ ! -e $SERVICE_POLICY ]]; then
        trap 'as_root rm -f "$SERVICE_POLICY"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$SERVICE_POLICY" >/dev/null
        as_root chmod +x "$SERVICE_POLICY"
    fi
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get install --yes --quiet --no-install-recommends "$@" </dev/null >&2
    if [[ " $* " == *' openssh-server '* ]] && command -v systemctl >/dev/null; then
        as_root systemctl disable ssh.service ssh.socket >&2 || say "could not disable the new ssh service"
    fi
    if [[ " $* " == *' redis-server '* ]] && command -v systemctl >/dev/null; then
        as_root systemctl disable redis-server.service >&2 || say "could not disable the new Redis service"
    fi
}

mapfile -t entries < <(sed -s 's/ *#.*//; /^$/d' "${@/%/.txt}" | sort -u)
if ((${#entries[@]} == 0)); then
    say "usage: install-packages.sh build|tests|lint|peers..."
    exit 2
fi

if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu, so nothing is installed. You need your system's equivalents of:"
    printf '  %s\n' "${entries[@]%\?}" >&2
    exit 0
fi

missing=()
for entry in "${entries[@]}"; do
    is_present "$entry" || missing+=("$entry")
done
((${#missing[@]})) || exit 0

say "missing packages: ${missing[*]%\?}"
if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    say "there is no sudo here; as root, run: $(dirname "$PWD")/install-packages.sh $*"
    exit 1
fi
as_root apt-get update --quiet >&2

packages=()
for entry in "${missing[@]}"; do
    if package=$(first_available "$entry"); then
        packages+=("$package")
    elif [[ $entry == *\? ]]; then
        say "this release has no ${entry%\?}; the tests that need it will be skipped"
    else
        say "this release has no $entry; Debian 12 and Ubuntu 24.04 or later, with universe, have it"
        exit 1
    fi
done
if ((${#packages[@]})); then
    say "installing ${packages[*]}"
    install_without_services "${packages[@]}"
fi
