#!/usr/bin/env bash
# Usage: format.sh PRINT_ENTRIES
# Every public file that shows a form of the format is read right, and solved or refused.
source "$(dirname "$0")/systems.sh"
needs_data format
print_entries=$1
folder=$HOIST_TEST_DATA/format

nonzeros() { "$print_entries" "$1" | grep -v ' 0 0$' | sort; }

for file in "$folder"/*.mtx; do
    exits 0 "$print_entries" "$file"
    # Not every awk reads inf, so it gets a number in its place.
    sed 's/ inf/ 12345/' "$file" | awk -f "$here/market.awk" -f "$here/entries.awk" |
        sed 's/12345 0$/inf 0/' | sort | diff - <(sort out) || fail "$file is misread"

    case $file in
    *_general.mtx) twin=${file%_general.mtx}.mtx ;;
    *freeformat.mtx) twin=$folder/nist_ex1.mtx ;;
    *) twin= ;;
    esac
    [[ -z $twin ]] || diff <(nonzeros "$file") <(nonzeros "$twin") || fail "$file is not $twin"

    case $file in
    */empty.mtx)
        exits 1 "$LAUNCH" 1 "$HOIST" solve "$file"
        says "the matrix does not have full rank (pivot 1 is zero)"
        ;;
    */skew_fp64.mtx)
        exits 2 "$LAUNCH" 1 "$HOIST" solve "$file"
        says "skew_fp64.mtx:4: the value in row 5, column 1 is not finite"
        ;;
    *)
        # Some are singular, but b = A 1 always has a solution, which iterating finds.
        exits 0 "$LAUNCH" 1 "$HOIST" solve "$file" --method iterative
        residual_within 1e-8 "$file" out
        ;;
    esac
done
