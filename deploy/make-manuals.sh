#!/bin/bash
# make-manuals.sh BIN_DIR OUT_DIR: writes a man page for each program and command, and bash completion for dve.
# Both are made from --help, which the programs make from their tables of options.
set -euo pipefail
bin=$1 out=$2
here=$(dirname "$0")
export LC_ALL=C
mkdir -p "$out/man1"
version=$("$bin/dve" --version)

# Prints "NAME<tab>SUMMARY" for each command in a list of commands.
listed() {
    "$bin/dve" "$@" --help | sed -nE '/^Example:/q; /^  dve /d; s/^  ([a-z]+) +(.*)/\1\t\2/p'
}

# man_page TITLE SUMMARY PROGRAM [COMMAND...]
man_page() {
    "$bin/$3" "${@:4}" --help | awk -f "$here/help-to-man.awk" -v title="$1" -v summary="$2" -v version="$version" \
        -v related="$related" >"$out/man1/$1.1"
}

# The flags of a command, and after each the names that it takes, where its help lists them as "a, b or c".
flags_of() {
    "$bin/dve" "$@" --help | awk '
        match($0, /^  (-., )?--[a-z-]+/) {
            flag = substr($0, RSTART, RLENGTH); sub(/.* /, "", flag)
            names = ""
            if (index($0, "=on|off ")) names = "on off"
            else if ($0 ~ /^  --[a-z-]+=(NAME|STRATEGY|SET) / && match($0, /[a-z0-9-]+(, [A-Za-z0-9:+-]+)* or (a |[a-z0-9-]+)/)) {
                names = substr($0, RSTART, RLENGTH); sub(/ or a $/, "", names); gsub(/,| or|[a-z]+:[A-Z+]+/, "", names)
            }
            print flag, names
        }'
}

related="dve"
cases=""
add_command() {
    local summary=$1 flag names flags=()
    shift
    man_page "dve-$(IFS=- && echo "$*")" "$summary" dve "$@"
    while read -r flag names; do
        flags+=("$flag")
        [[ -z $names ]] || cases+="    '$* $flag') words='$names' ;;"$'\n'
    done < <(flags_of "$@")
    cases+="    '$* ') words='${flags[*]}' ;;"$'\n'
}

while IFS=$'\t' read -r paper summary; do
    add_command "$summary" paper "$paper"
done < <(listed paper)
while IFS=$'\t' read -r command summary; do
    if [[ $command == paper ]]; then
        man_page dve-paper "$summary" dve paper
    else
        add_command "$summary" "$command"
    fi
done < <(listed)
man_page dve-main "The main server, for a world started by hand" dve-main
man_page dve-server "A region server, for a world started by hand" dve-server
man_page dve-bots "The bots, for a world started by hand" dve-bots
man_page dve-dis "The DIS gateway, for a world started by hand" dve-dis
related=$(listed | sed 's/\t.*//; s/^/dve-/' | paste -sd' ')
man_page dve "A testbed for multi-server virtual worlds" dve

cat >"$out/dve" <<END
# Bash completion for $version, made from its --help. Where it offers nothing, bash offers file names.
_dve() {
    local word=\${COMP_WORDS[COMP_CWORD]} before=\${COMP_WORDS[COMP_CWORD - 1]} command=\${COMP_WORDS[1]} words=
    [[ \$command == paper ]] && command="paper \${COMP_WORDS[2]}"
    if [[ \$word == = ]]; then
        word=
    elif [[ \$before == = ]]; then
        before=\${COMP_WORDS[COMP_CWORD - 2]}
    elif [[ \$word == -* ]]; then
        before=
    fi
    case "\$command \$before" in
$cases    esac
    if ((COMP_CWORD == 1)); then
        words='$(listed | cut -f1 | paste -sd' ') --help --version'
    elif ((COMP_CWORD == 2)) && [[ \$command == paper* ]]; then
        words='$(listed paper | cut -f1 | paste -sd' ')'
    fi
    mapfile -t COMPREPLY < <(compgen -W "\$words" -- "\$word")
}
complete -o default -F _dve dve
END
