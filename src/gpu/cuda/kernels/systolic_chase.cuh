// Bulge chasing as a systolic array, in one launch. Block k does step k of every sweep, with the
// arithmetic of kernels/eigen/chase.inc, and keeps its squares B and D in shared memory for good.
//
// From one sweep to the next its rows move down by one. Rows and columns lie in slots modulo b, so
// the one that enters takes the slot of the one that leaves, the `head`. A block passes its
// reflector down, and the row that leaves up. That row's first entry goes ahead of the rest, since
// the next sweep's reflector waits for nothing else.
#pragma once

// A thread has TILE_ROWS by TILE_COLUMNS entries of each square, and half a warp shares a row.
constexpr int ROW_LANES = WARP / 2, TILE_ROWS = 4, TILE_COLUMNS = CHASE_WIDTH / ROW_LANES;
constexpr int ROW_GROUPS = CHASE_WIDTH / TILE_ROWS, SYSTOLIC_THREADS = ROW_GROUPS * ROW_LANES;

// Sweeps alternate between two sets. A block cannot be further ahead of its neighbour than that.
struct chase_slots {
    tagged<scalar> reflector[CHASE_WIDTH], row[CHASE_WIDTH], top;
};
static_assert(sizeof(chase_slots) == CHASE_MESSAGES(CHASE_WIDTH) * MESSAGE_BYTES(sizeof(scalar)));

struct systolic_memory {
    scalar left[CHASE_WIDTH][CHASE_WIDTH], diagonal[CHASE_WIDTH][CHASE_WIDTH]; // by rows
    scalar partial[SYSTOLIC_THREADS / WARP][CHASE_WIDTH];
    scalar last[CHASE_WIDTH], v[CHASE_WIDTH], x[CHASE_WIDTH], y[CHASE_WIDTH], p[CHASE_WIDTH],
        w[CHASE_WIDTH];
};

struct systolic_step {
    const systolic_chase_args &a;
    systolic_memory &m;
    int sweep, head;

    BODY int top() const
    {
        return sweep + 1 + blockIdx.x * CHASE_WIDTH;
    }

    // The first block's B is one column, which stays in slot 0.
    BODY int column_slot(int slot) const
    {
        return blockIdx.x > 0 ? slot : 0;
    }

    BODY chase_slots &slots(int below, int back = 0) const
    {
        return static_cast<chase_slots *>(
            a.messages)[2 * (blockIdx.x + below) + (sweep - back) % 2];
    }

    // What the block below sent in the last sweep, or zero past the matrix's end.
    BODY scalar from_below(const tagged<scalar> &slot) const
    {
        return top() + CHASE_WIDTH <= a.layout.order ? slot.receive(sweep) : from_real(0);
    }

    BODY scalar &band(int64_t row, int64_t column) const
    {
        return static_cast<scalar *>(a.band)[row - column + column * 2 * CHASE_WIDTH];
    }
};

using chase_tile = scalar[TILE_ROWS][TILE_COLUMNS];

BODY int tile_row(int r)
{
    return threadIdx.x / ROW_LANES + r * ROW_GROUPS;
}

BODY int tile_column(int c)
{
    return threadIdx.x % ROW_LANES + c * ROW_LANES;
}

BODY void load_squares(const systolic_step &s)
{
    for (int item = threadIdx.x; item < CHASE_WIDTH * CHASE_WIDTH; item += SYSTOLIC_THREADS) {
        const int i = item % CHASE_WIDTH, j = item / CHASE_WIDTH, row = s.top() + i;
        const bool exists = row < s.a.layout.order;
        const int column = blockIdx.x > 0 ? s.top() - CHASE_WIDTH + j : s.sweep;
        s.m.left[i][j] = exists && s.column_slot(j) == j ? s.band(row, column) : from_real(0);
        if (j > i)
            continue;
        const scalar x = exists ? s.band(row, s.top() + j) : from_real(0);
        s.m.diagonal[j][i] = conjugate(x);
        s.m.diagonal[i][j] = i == j ? make_scalar(real_part(x), 0) : x;
    }
}

// Loads a tile, and calls finish(i, (square vector)_i) once for each row.
template <typename Finish>
BODY void multiply_rows(const scalar (&square)[CHASE_WIDTH][CHASE_WIDTH], const scalar *vector,
                        chase_tile &tile, Finish finish)
{
    scalar sums[TILE_ROWS] = {};
    UNROLLED_FOR (c, 0, TILE_COLUMNS) {
        const scalar factor = vector[tile_column(c)];
        UNROLLED_FOR (r, 0, TILE_ROWS) {
            tile[r][c] = square[tile_row(r)][tile_column(c)];
            sums[r] = sums[r] + tile[r][c] * factor;
        }
    }
    fold_lists<ROW_LANES / 2, TILE_ROWS / 2>(make_group_in_step(WARP), sums);
    if (threadIdx.x % (ROW_LANES / TILE_ROWS) == 0)
        finish(tile_row(threadIdx.x % ROW_LANES / (ROW_LANES / TILE_ROWS)), sums[0]);
}

// The real part of x^H y, but for one slot, on each lane of a warp.
BODY double warp_product(const scalar *x, const scalar *y, int skipped)
{
    number sum = {0, 0};
    UNROLLED_FOR (k, 0, CHASE_WIDTH / WARP) {
        const int i = threadIdx.x % WARP + k * WARP;
        add_product(&sum, i == skipped ? from_real(0) : x[i], y[i]);
    }
    return group_sum(make_group_in_step(WARP), sum.re);
}

BODY void send_reflector(const systolic_step &s, int i)
{
    const chase_reflector h = reflector_for(s.m.y[s.head], warp_product(s.m.y, s.m.y, s.head));
    const scalar v = i == s.head ? h.head : times_wide(h.scale, s.m.y[i]);
    s.slots(0).reflector[i].send(s.sweep + 1, v);
    if (i == s.head && blockIdx.x > 0)
        s.slots(0).top.send(s.sweep + 1, h.top);
    else if (i == s.head)
        s.band(s.sweep + 1, s.sweep) = h.top;
    s.m.v[i] = v;
}

BODY void keep_reflector(const systolic_step &s, int i)
{
    scalar *kept = kept_sweep(s.a.kept, s.a.layout, s.sweep);
    if (kept && s.top() + i < s.a.layout.order)
        kept[blockIdx.x * CHASE_WIDTH + i] = s.m.v[(i + s.head) % CHASE_WIDTH];
}

// B = B G, and the warps' shares of v^H B.
BODY void project_tile(systolic_memory &m, chase_tile &b)
{
    UNROLLED_FOR (c, 0, TILE_COLUMNS) {
        const scalar last = conjugate(m.last[tile_column(c)]);
        scalar sum = from_real(0);
        UNROLLED_FOR (r, 0, TILE_ROWS) {
            b[r][c] = b[r][c] - m.x[tile_row(r)] * last;
            sum = sum + conjugate(m.v[tile_row(r)]) * b[r][c];
        }
        const group g = make_group_in_step(WARP);
        sum = sum + group_read_scalar(g, sum, g.lane ^ ROW_LANES);
        if (g.lane < ROW_LANES)
            m.partial[threadIdx.x / WARP][tile_column(c)] = sum;
    }
}

// y = v^H B, and the row that leaves H B.
BODY void finish_projection(const systolic_step &s, int j)
{
    scalar sums[2] = {};
    UNROLLED_FOR (warp, 0, SYSTOLIC_THREADS / WARP)
        sums[warp % 2] = sums[warp % 2] + s.m.partial[warp][j];
    const scalar y = s.m.y[j] = sums[0] + sums[1];
    if (j != s.head && blockIdx.x > 0)
        s.slots(0).row[j].send(s.sweep + 1, s.m.left[s.head][j] -
                                                s.m.x[s.head] * conjugate(s.m.last[j]) -
                                                s.m.v[s.head] * y);
}

// w = p - v (v^H p) / 2, and the entry that leaves H D H.
BODY void balance_product(const systolic_step &s, int i)
{
    const scalar v = s.m.v[i], w = s.m.p[i] - times_wide(warp_product(s.m.v, s.m.p, -1) / 2, v);
    s.m.w[i] = w;
    if (i != s.head)
        return;
    const scalar corner =
        make_scalar(real_part(s.m.diagonal[i][i]) - 2 * real_part(v * conjugate(w)), 0);
    if (blockIdx.x > 0)
        s.slots(0).row[i].send(s.sweep + 1, corner);
    else
        s.band(s.sweep + 1, s.sweep + 1) = corner;
}

// B -= v y and D -= v w^H + w v^H. The column that leaves D enters B, whose new row is empty.
BODY void update_tiles(const systolic_step &s, const chase_tile &b)
{
    systolic_memory &m = s.m;
    scalar v[TILE_ROWS], w[TILE_ROWS];
    UNROLLED_FOR (r, 0, TILE_ROWS) {
        v[r] = m.v[tile_row(r)];
        w[r] = m.w[tile_row(r)];
    }
    UNROLLED_FOR (c, 0, TILE_COLUMNS) {
        const int j = tile_column(c);
        const scalar y = m.y[j], v_j = conjugate(m.v[j]), w_j = conjugate(m.w[j]);
        scalar d[TILE_ROWS];
        UNROLLED_FOR (r, 0, TILE_ROWS)
            d[r] = m.diagonal[tile_row(r)][j] - v[r] * w_j - w[r] * v_j;
        UNROLLED_FOR (r, 0, TILE_ROWS) {
            const int i = tile_row(r);
            m.diagonal[i][j] = d[r];
            if (j == s.head ? i != s.head : blockIdx.x > 0)
                m.left[i][s.column_slot(j)] = j == s.head   ? d[r]
                                              : i == s.head ? from_real(0)
                                                            : b[r][c] - v[r] * y;
        }
    }
}

__global__ void __launch_bounds__(SYSTOLIC_THREADS, 768 / SYSTOLIC_THREADS)
    systolic_chase(const __grid_constant__ systolic_chase_args a)
{
    extern __shared__ double2 shared[];
    systolic_step s = {a, *reinterpret_cast<systolic_memory *>(shared), static_cast<int>(a.first)};
    systolic_memory &m = s.m;
    // The first b threads serve the reflector and B, and the next b the block below and D.
    const int role = threadIdx.x / CHASE_WIDTH, own = threadIdx.x % CHASE_WIDTH;
    load_squares(s);
    for (; s.top() < a.layout.order; s.sweep++, s.head = (s.head + 1) % CHASE_WIDTH) {
        const int entered = (s.head + CHASE_WIDTH - 1) % CHASE_WIDTH;
        const bool slides = s.sweep > a.first;
        chase_tile b, d;
        if (role == 0)
            m.last[own] =
                blockIdx.x > 0 ? s.slots(-1).reflector[own].receive(s.sweep + 1) : from_real(0);
        if (threadIdx.x == CHASE_WIDTH && slides)
            m.left[entered][s.column_slot(entered)] = s.from_below(s.slots(1, 1).top);
        __syncthreads();
        // x = B last, so that B G = B - x last^H; y is its first column
        multiply_rows(m.left, m.last, b, [&](int i, scalar x) {
            m.x[i] = x;
            m.y[i] = m.left[i][s.column_slot(s.head)] - x * conjugate(m.last[s.head]);
        });
        __syncthreads();
        if (role == 0)
            send_reflector(s, own);
        if (role == 1 && slides) {
            const scalar x = s.from_below(s.slots(1, 1).row[own]);
            m.diagonal[own][entered] = conjugate(x);
            m.diagonal[entered][own] = x;
        }
        __syncthreads();
        // p = D v
        multiply_rows(m.diagonal, m.v, d, [&](int i, scalar p) { m.p[i] = p; });
        project_tile(m, b);
        __syncthreads();
        if (role == 0)
            finish_projection(s, own);
        else if (role == 1)
            balance_product(s, own);
        else if (role == 2)
            keep_reflector(s, own);
        __syncthreads();
        update_tiles(s, b);
    }
}

// The rows that the blocks can hold at once.
int64_t systolic_chase_rows(gpu_queue *queue)
{
    int resident = 0;
    if (static_cast<int64_t>(sizeof(systolic_memory)) >
        queue->backend->runtime->shared_bytes(queue))
        return 0;
    allow_all_shared_memory(queue, "systolic_chase", systolic_chase);
    cuda_check(queue,
               cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                   &resident, systolic_chase, SYSTOLIC_THREADS, sizeof(systolic_memory)),
               "an occupancy query");
    return static_cast<int64_t>(resident) * cuda_state(queue)->multiprocessors * CHASE_WIDTH;
}

void launch_systolic_chase(gpu_queue *queue, const void *given)
{
    const auto &a = *static_cast<const systolic_chase_args *>(given);
    launch_together(queue, "systolic_chase", systolic_chase, a.n, SYSTOLIC_THREADS,
                    sizeof(systolic_memory), a);
}
