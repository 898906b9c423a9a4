# Reads the diagram from the first file, and the paths of src's files from the second.
function complain(text) { print text; status = 1 }
function folder_of(path) { sub(/\/[^\/]*$/, "", path); return path }
function top_of(path) { sub(/\/.*/, "", path); return path }
function normal(path) { while (sub(/[a-z_]+\/\.\.\//, "", path)) continue; return path }

# A header is found beside its includer, from the includer's top folder, or from src.
function resolve(file, name) {
    if (normal(folder_of(file) "/" name) in files) return normal(folder_of(file) "/" name)
    if (normal(top_of(file) "/" name) in files) return normal(top_of(file) "/" name)
    return name
}

function check_include(file, header,    from, to) {
    from = folder_of(file)
    to = folder_of(header)
    if (!(header in files)) complain(file " includes " header ", which is not in src")
    else if (top_of(from) != top_of(to) ? !((top_of(from), top_of(to)) in uses) : rank[to] > rank[from])
        complain(file " includes " header ", which is not below it")
}

# A row is "folder | what it includes | its subfolders, from the bottom up". The diagram runs downwards.
NR == FNR && /^    [a-z_]+ +\|/ {
    split($0, column, "|")
    row[$1] = FNR
    for (i = split(column[2], names, " "); i > 0; i--) uses[$1, names[i]]
    count = split(column[3], names, " ")
    for (i = 1; i <= count; i++) rank[names[i] == "." ? $1 : $1 "/" names[i]] = i
}
NR == FNR { next }

{
    files[$0]
    unit = $0
    sub(/\.[a-z]+$/, "", unit)
    if (!seen[unit]++) units[folder_of($0)]++
}

END {
    for (pair in uses) {
        split(pair, names, SUBSEP)
        if (!(row[names[2]] > row[names[1]])) complain("the diagram does not put " names[2] " below " names[1])
    }
    for (folder in rank) if (!(folder in units)) complain(folder " is in the diagram, but has no files")
    for (folder in units) {
        if (!(folder in rank)) complain(folder " is not in the diagram")
        if (units[folder] > 12) complain(folder " holds " units[folder] " units")
    }
    for (file in files) {
        while ((getline line <file) > 0)
            if (line ~ /^#include "/ && split(line, quoted, "\"")) check_include(file, resolve(file, quoted[2]))
        close(file)
    }
    exit status
}
