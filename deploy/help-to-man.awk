# Turns a program's --help into a man page. Takes the variables title, summary, version and related.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/\342\200\246/, "...", text) # the ellipsis that GLib prints
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function end_block() {
    if (is_verbatim)
        print ".fi"
    is_verbatim = 0
}

function section(name) {
    end_block()
    if (name != current)
        print ".SH " name
    current = name
}

BEGIN {
    printf ".TH %s 1 \"\" \"%s\"\n", toupper(title), version
    section("NAME")
    print title " \\- " escaped(summary)
}

/^dve: / { next }
/^Usage:/ {
    section("SYNOPSIS")
    if (!sub(/^Usage: /, "  "))
        next
}
/^Example:$/ { section("EXAMPLES"); next }
/^$/ {
    end_block()
    if (current == "SYNOPSIS")
        section("DESCRIPTION")
    begins_paragraph = 1
    next
}
/^[A-Z].*[Oo]ptions.*:$/ {
    section("OPTIONS")
    print ".SS " escaped(substr($0, 1, length($0) - 1))
    next
}
/^  -/ && match($0, /[^ ,]  +/) {
    print ".TP\n.B " escaped(substr($0, 3, RSTART - 2))
    print escaped(substr($0, RSTART + RLENGTH))
    next
}
{
    if (begins_paragraph && previous_section == current)
        print ".PP"
    if (!sub(/^  /, ""))
        end_block()
    else if (!is_verbatim++)
        print ".nf"
    print escaped($0)
    begins_paragraph = 0
    previous_section = current
}

END {
    section("SEE ALSO")
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " pages[i] " (1)" (i < count ? "," : ".")
    print "The manual begins at README.md, in the folder share/doc/dve of the installation."
}
