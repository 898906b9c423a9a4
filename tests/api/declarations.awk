# Prints the declarations of C headers, one a line. A field or an enumerator gets its type's name and
# its position, so that moving it changes its line. Set RS to something that no header holds.
function tidy(text) {
    gsub(/[ \t\n]+/, " ", text)
    gsub(/^ | $/, "", text)
    gsub(/\( /, "(", text)
    return text
}

function print_members(kind, name, body, separator,    parts, count, i) {
    count = split(body, parts, separator)
    for (i = 1; i <= count; i++)
        if (tidy(parts[i]) != "")
            print kind, name, sprintf("%02d", i), tidy(parts[i])
}

function without_comments(text,    kept, start) {
    while ((start = index(text, "/*")) > 0) {
        kept = kept substr(text, 1, start - 1)
        text = substr(text, start + 2)
        text = substr(text, index(text, "*/") + 2)
    }
    return kept text
}

{
    text = without_comments($0)
    gsub(/\\\n/, " ", text)
    count = split(text, lines, "\n")
    for (text = ""; count > 0; count--) {
        if (lines[count] ~ /^#define HOIST_STATUSES/) {
            gsub(/^[^)]*\)|, "[^"]*"|X\(/, "", lines[count])
            print_members("enum", "hoist_status", lines[count], "[)]")
        } else if (lines[count] ~ /^#define HOIST_VERSION_/)
            print substr(lines[count], 1, match(lines[count], / [0-9]/) - 1)
        else if (lines[count] ~ /^#define HOIST_[A-Z_]+ [0-9]/)
            print tidy(lines[count])
        else if (lines[count] !~ /^#|HOIST_STATUSES/)
            text = lines[count] "\n" text
    }
    while (match(text, /[^;{]*(\{[^}]*\}[^;]*)?;/)) {
        declaration = tidy(substr(text, RSTART, RLENGTH - 1))
        text = substr(text, RSTART + RLENGTH)
        if (split(declaration, piece, /[{}]/) == 3)
            print_members(piece[1] ~ /enum/ ? "enum" : "struct", tidy(piece[3]) == "" ? "-" : tidy(piece[3]),
                          piece[2], piece[1] ~ /enum/ ? "," : ";")
        else
            print declaration
    }
}
