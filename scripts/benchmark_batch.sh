# shellcheck shell=bash disable=SC2154
# The groups `batch` and `batch_sweep` of scripts/benchmark, which sources this file and shares its
# variables.

# batch_row NAME CASE COUNT BYTES FLOPS [RATE], with the bytes and flops of one member. The baseline
# is the one in the last verdict on a layout that the vendor has too.
batch_row() {
    local own baseline name
    output=$(awk -v head="$1:" '/^[^ ]/ { inside = $1 == head } inside && !/interleaved/' <<<"$all_rows")
    own=$(found '^  hoist, (strided|pointers|a queue each) +[0-9.]+ ms.*' | head -n 1)
    own=$(found "^  hoist, $own +([0-9.]+) ms.*")
    name=$(found '^  => .*[0-9]x (.*), accuracy.*' | tail -n 1)
    baseline=$(awk -v name="  $name " 'name != "   " && index($0, name) == 1 {
        print substr($0, length(name)) / 1e3; exit }' <<<"$output")
    row "$2" "$(calculate "$own / 1e3")" "$name" "$baseline" \
        "$(calculate "$3 / $shrink ^ 2 * max(($4) / $memory, ($5) / ${6:-$registers})")"
}

# One process runs all the rows. A launcher would bind all its threads to one core.
named_rows() {
    local n
    capture "$bench/bench_batch" -r 3 -d "$((shrink ** 2))"
    local all_rows=$output
    for n in 3 5; do
        batch_row "eig$n" "10,000 eigenproblems of order $n" 1e4 "16 * $n ^ 2" "6.7 * $n ^ 3"
        batch_row "eig${n}_million" "1,000,000 of order $n" 1e6 "16 * $n ^ 2" "6.7 * $n ^ 3"
        batch_row "pencil$n" "10,000 generalized of order $n" 1e4 "32 * $n ^ 2" "9 * $n ^ 3"
        batch_row "pencil${n}_million" "1,000,000 generalized of order $n" 1e6 "32 * $n ^ 2" "9 * $n ^ 3"
    done
    for n in 60 128; do
        batch_row "eig$n" "4,000 eigenproblems of order $n" 4e3 "16 * $n ^ 2" "6.7 * $n ^ 3"
    done
    batch_row eig128_complex "4,000 complex of order 128" 4e3 "32 * 128 ^ 2" "26.7 * 128 ^ 3"
    # Of mixed sizes, the means are 5,900 entries and 680,000 flops.
    batch_row fits_single "10,000 least squares of 200 × 100, single" 1e4 "8 * 2e4" 3.33e6 "$single"
    batch_row fits_double "the same, double" 1e4 "16 * 2e4" 3.33e6
    batch_row mixed_single "10,000 of mixed sizes, against padded ones, single" 1e4 "8 * 5900" 6.8e5 "$single"
    batch_row mixed_double "the same, double" 1e4 "16 * 5900" 6.8e5
    batch_row qr600 "60 QRs of 600 × 600" 60 "16 * 600 ^ 2" "4 / 3 * 600 ^ 3"
    batch_row threads "16 threads with a queue each, 20,000 vectors" 2e4 "16 * 1e4" 0
}

# point_rows ROUTINE WORDS BYTES_OVER_N^2 FLOPS_OVER_N^3: a row for each of its points in the output.
point_rows() {
    local routine n own vendor name count
    while read -r routine _ n own vendor name _ count _; do
        [[ $routine == "$1" ]] || continue
        row "$count $2 of order $n" "$own" "${name#-}" "${vendor#-}" \
            "$(calculate "$count * max($3 * $n ^ 2 / $memory, $4 * $n ^ 3 / $double)")"
    done <<<"$output"
}

group_batch() {
    capture "$bench/bench_batch" -r 3 -d "$((shrink ** 3))" sweep \
        batch_lu,batch_cholesky double "3,5,8,16,$(orders 128 256 512)" batch_eigen double 8
    point_rows batch_lu LUs 16 2/3
    point_rows batch_cholesky "Cholesky factorizations" 8 1/3
    point_rows batch_eigen eigenproblems 16 6.7
    named_rows
}

group_batch_sweep() {
    local accurate=1
    capture "$bench/bench_batch" -r 3 -d "$((shrink ** 3))" sweep all all \
        "$(orders 2 3 5 8 16 32 64 128 256 512)" || accurate=0
    sweep_table batch_sweep.txt
    ((accurate))
}
