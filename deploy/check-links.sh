#!/bin/bash
# check-links.sh FOLDER: checks each link and anchor in the Markdown files of a checkout, or of an installed manual.
set -euo pipefail
cd "$1"
status=0

# The lines of a page that are not in a block of code.
prose() {
    sed -E '/^ *\x60{3}/,/^ *\x60{3}/d' "$1"
}

anchors() {
    prose "$1" | sed -nE 's/^#+ +//p' | tr '[:upper:]' '[:lower:]' | sed -E 's/[^[:alnum:] _-]//g; s/ /-/g'
}

while read -r page; do
    while read -r link; do
        file=${link%%#*}
        target=$(dirname "$page")/${file:-$(basename "$page")}
        if [[ ! -e $target ]] || { [[ $link == *#* ]] && ! anchors "$target" | grep -xF "${link#*#}" >/dev/null; }; then
            echo "$1/$page: dead link to $link" >&2
            status=1
        fi
    done < <(prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+' || true)
done < <(find ./*.md docs -name '*.md')
exit $status
