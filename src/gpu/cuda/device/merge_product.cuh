// The product Q(top:, :) = row_panel diag(U, I) of kernels/batch/blocks/batched_merge.inc, on the
// tensor cores of compute capability 9. Other cards run its twin, multiply_piece.
//
// A warp takes all pieces of TENSOR_COLUMNS columns, in double precision. It forms the transposed
// product, so each lane computes four entries of U for a step, and uses them for every piece.
#pragma once

constexpr int TENSOR_COLUMNS = 16, TENSOR_DEPTH = 8, PARTS = 1 + KERNEL_COMPLEX;

// A column of diag(U, I). Its entries lie in the rows from `begin` up to `end`.
struct merged_column {
    int position, begin, end;
    bool kept;
    double origin, offset, scale;
};

BODY merged_column find_merged_column(const merge_state *m, int position)
{
    const node_place place = place_in_node(m->nodes, m->level.n, m->level.level, position);
    const merge_entry &root = m->level.entries[position];
    const bool kept = place.index < place.kept;
    const int begin = kept ? place.start : position;
    return {position,  begin,       begin + (kept ? static_cast<int>(place.kept) : 1),
            kept,      root.origin, root.offset,
            root.scale};
}

BODY void multiply_on_tensor_cores(const merge_state *m, int tile, group warp)
{
    const int g = warp.lane / 4, t = warp.lane % 4, n = m->q.columns,
              first = tile * TENSOR_COLUMNS + g;
    const merged_column columns[] = {find_merged_column(m, min(first, n - 1)),
                                     find_merged_column(m, min(first + 8, n - 1))};
    const int begin = ~group_max_word(warp, ~min(columns[0].begin, columns[1].begin)),
              end = group_max_word(warp, max(columns[0].end, columns[1].end));
    double sums[MOST_PIECES][PARTS][4] = {};
    NO_UNROLL
    for (int top = begin + t; top - t < end; top += TENSOR_DEPTH) {
        const int rows[] = {min(top, n - 1), min(top + 4, n - 1)};
        double u[4];
        UNROLLED_FOR (k, 0, 4) {
            const merged_column &c = columns[k / 2];
            const merge_entry &e = m->level.entries[rows[k % 2]];
            const int i = top + k % 2 * 4;
            const double entry = -e.weight * quick_inverse(c.origin - e.pole + c.offset) * c.scale;
            u[k] = i < c.begin || i >= c.end ? 0 : (c.kept ? entry : 1);
        }
        UNROLLED_FOR (piece, 0, MOST_PIECES) {
            if (piece >= m->pieces)
                break;
            const scalar x = m->row_panel[piece * n + rows[0]].piece.at[g],
                         y = m->row_panel[piece * n + rows[1]].piece.at[g];
            tensor_multiply(sums[piece][0], u, {real_part(x), real_part(y)});
            if (KERNEL_COMPLEX)
                tensor_multiply(sums[piece][PARTS - 1], u, {imaginary_part(x), imaginary_part(y)});
        }
    }
    const int places[] = {m->places[columns[0].position], m->places[columns[1].position]};
    UNROLLED_FOR (piece, 0, MOST_PIECES)
        UNROLLED_FOR (k, 0, 4) {
            const int i = m->top + piece * PIECE_ROWS + 2 * t + k % 2;
            if (piece < m->pieces && i < m->q.rows && first + k / 2 * 8 < n)
                ENTRY_OF(m->q, i, places[k / 2]) =
                    make_scalar(sums[piece][0][k], sums[piece][PARTS - 1][k]);
        }
}

BODY void multiply_row_panel(const merge_state *m)
{
#if __CUDA_ARCH__ >= 900
    GROUP_PHASE(multiply_on_tensor_cores, m, (m->q.columns + TENSOR_COLUMNS - 1) / TENSOR_COLUMNS);
#else
    PHASE(multiply_piece, m, m->pieces * m->q.columns);
#endif
}
