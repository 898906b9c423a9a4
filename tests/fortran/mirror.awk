# Reads the preprocessed headers, and writes a C and a Fortran program that print every constant's
# value, every struct's size, and every field's offset, size and kind. The Fortran program also names
# every constant, function and type in `use hoist, only`. The file `functions` lists the functions,
# each with its number of arguments. `structs` names the module's source for the derived types.
function constant(name) {
    uses = uses "use hoist, only: " name "\n"
    c = c "printf(\"" name " %d\\n\", (int)" name ");\n"
    f = f "print '(a, 1x, i0)', '" name "', &\n" name "\n"
}

function field(struct, variable, name, kind,    member) {
    member = variable "%" name
    c = c "printf(\"" struct "." name " %zu %zu " kind "\\n\", offsetof(" struct ", " name \
        "), sizeof ((" struct " *)0)->" name ");\n"
    f = f "print '(a, 2(1x, i0), 1x, a)', '" struct "." name "', &\n" \
        "transfer(c_loc(" member "), 0_c_intptr_t) - &\n" \
        "transfer(c_loc(" variable "), 0_c_intptr_t), &\n" \
        "c_sizeof(" member "), trim(kind_of([" member "]))\n"
}

function structure(name, body,    variable, twin, count, lines, i, pieces, parts, j, kind, piece) {
    twin = "c_" substr(name, 7)
    variable = "v_" substr(name, 7)
    variables = variables "type(" (twin in private ? twin : name) "), target :: " variable "\n"
    if (name != "hoist_halo_layout")
        uses = uses "use hoist, only: " name "\n"
    c = c "printf(\"" name " %zu\\n\", sizeof(" name "));\n"
    f = f "print '(a, 1x, i0)', '" name "', c_sizeof(" variable ")\n"
    count = split(body, lines, ";")
    for (i = 1; i < count; i++) {
        kind = lines[i] ~ /\*|_function / ? "pointer" : lines[i] ~ /^ *double / ? "real" : \
               lines[i] ~ /^ *char / ? "character" : "integer"
        pieces = split(lines[i], parts, ",")
        for (j = 1; j <= pieces; j++) {
            piece = parts[j]
            sub(/\[.*/, "", piece)
            sub(/.*[ *]/, "", piece)
            field(name, variable, piece, kind)
        }
    }
}

function declaration(text,    name, body, count, words, i) {
    body = text
    sub(/^[^{]*\{/, "", body)
    sub(/\}[^}]*$/, "", body)
    if (text ~ /enum[^{(]*\{/) {
        count = split(body, words, /[^A-Z0-9_]+/)
        for (i = 1; i <= count; i++)
            if (words[i] ~ /^HOIST_/)
                constant(words[i])
    } else if (match(text, /struct hoist_[a-z0-9_]+ \{/)) {
        structure(substr(text, RSTART + 7, RLENGTH - 9), body)
    } else if (text !~ /typedef/ && match(text, /hoist_[a-z0-9_]+\(.*/)) {
        name = body = substr(text, RSTART)
        sub(/\(.*/, "", name)
        uses = uses "use hoist, only: " name "\n"
        print name, (body ~ /\(void\)/ ? 0 : split(body, words, ",")) >"functions"
    }
}

BEGIN {
    while ((getline line <structs) > 0)
        if (sub(/.*type, bind\(c\) :: /, "", line))
            private[line]
}
/^# [0-9]+ "/ { ours = $0 ~ /include\/hoist\/[a-z_]+\.h"/; next }
!ours { next }
/^#define HOIST_[A-Z_]+ +-?[0-9]+$/ { constant($2) }
/^#/ { next }
{
    text = text " " $0
    if (text ~ /; *$/ && (text !~ /\{/ || text ~ /\}/)) {
        gsub(/ +/, " ", text)
        declaration(text)
        text = ""
    }
}
END {
    print "#include \"headers.h\"\n#include <stdio.h>\nint main(void) {\n" c "}" >"mirror.c"
    print "program mirror\nuse, intrinsic :: iso_c_binding\nuse hoist_c_structs\n" uses \
          "implicit none\n" variables f "contains\n" \
          "character(9) function kind_of(x)\nclass(*), intent(in) :: x(:)\nselect type (x)\n" \
          "type is (integer(c_int32_t))\nkind_of = 'integer'\n" \
          "type is (integer(c_int64_t))\nkind_of = 'integer'\n" \
          "type is (real(c_double))\nkind_of = 'real'\n" \
          "type is (character(*))\nkind_of = 'character'\n" \
          "class default\nkind_of = 'pointer'\nend select\nend function\nend program" >"mirror.f90"
}
