# shellcheck shell=bash
# Sourced by the install tests, whose first arguments are CMAKE BUILD_FOLDER BIN_FOLDER LIB_FOLDER.
# Installs Hoist, then moves it to $prefix, whose name has a space.
source "$(dirname "${BASH_SOURCE[0]}")/../cli/systems.sh"

cmake=$1
prefix="$(pwd -P)/moved tree"
installed=$prefix/$3/hoist
libraries=$prefix/$4
exits 0 env -u DESTDIR "$cmake" --install "$2" --prefix "$PWD/first"
mv first "$prefix"

# uses_moved_library PROGRAM: the libhoist that it loads is not the build tree's.
uses_moved_library() {
    exits 0 ldd "$1"
    [[ $(realpath "$(sed -n 's/.*libhoist\.so.* => \(.*\) (0x.*/\1/p' out)") == "$libraries"/* ]] ||
        fail "$1 does not load the moved library"
}

uses_moved_library "$installed"
