// Unblocked Householder reduction to tridiagonal form, as LAPACK's hetd2, in one launch. The blocks
// take the columns in turn, and keep the last of them in shared memory. Each block has all of the
// vectors, a few rows on each thread. Indices count back from the matrix's end, so that the m that
// are left are always the first, and the `head` is m - 1.
//
// One pass over a block's columns makes the last step's update, A -= v w^H + w v^H, and the next
// step's product. That is taken with the raw column x, so it need not wait for x's norm. A step has
// one exchange, in which each column sends its entry of A x and its entry in the head's row.
#pragma once

constexpr int REDUCING_THREADS = 512, REDUCING_WARPS = REDUCING_THREADS / WARP, MOST_OWN = WARP;
constexpr int THREAD_ROWS = sizeof(scalar) > 8 ? 4 : 5;

// Every block reads every message, so they are shorter than those of messages.cuh. The last bit of
// each word is its tag. The product is rounded by two bits, and carries the entry's last one.
struct column_message {
    static constexpr int PARTS = KERNEL_COMPLEX ? 2 : 1;
    ulonglong2 parts[PARTS];

    BODY void send(unsigned tag, scalar product, scalar entry)
    {
        UNROLLED_FOR (k, 0, PARTS) {
            const unsigned long long p = __double_as_longlong(k ? imaginary_part(product)
                                                                : real_part(product)),
                                     e = __double_as_longlong(k ? imaginary_part(entry)
                                                                : real_part(entry));
            store_uncached(&parts[k], ((p + 1 + (p >> 2 & 1)) & ~3ULL) | (e & 1) << 1 | tag,
                           (e & ~1ULL) | tag);
        }
    }

    // Returns whether the message has come.
    BODY bool poll(unsigned tag, scalar *product, scalar *entry) const
    {
        real p[2] = {}, e[2] = {};
        unsigned differs = 0;
        UNROLLED_FOR (k, 0, PARTS) {
            const ulonglong2 found = load_uncached(&parts[k]);
            differs |= static_cast<unsigned>((found.x ^ tag) | (found.y ^ tag));
            p[k] = static_cast<real>(__longlong_as_double(found.x & ~3ULL));
            e[k] = static_cast<real>(__longlong_as_double((found.y & ~1ULL) | (found.x >> 1 & 1)));
        }
        *product = make_scalar(p[0], p[1]);
        *entry = make_scalar(e[0], e[1]);
        return differs % 2 == 0;
    }
};
// Steps alternate between two sets. Every block sends in every step, so none gets further ahead.
static_assert(2 * sizeof(column_message) <= TRIDIAGONAL_MESSAGE_BYTES);

struct reduction_memory {
    alignas(16) double tails[REDUCING_WARPS], products[REDUCING_WARPS];
    scalar at_columns[MOST_OWN][2]; // v and p = A v
    scalar partial[MOST_OWN][REDUCING_WARPS + 1];
    scalar x_head, p_head;
    scalar columns[1];
};

struct reduction_args {
    scalar *corner, *tau; // the matrix's last entry
    column_message *slots;
    int64_t leading;
    int order, resident; // a block's columns in shared memory
};

// A thread's rows of the vectors, with w = tau p - shift v. x is zero from its head on.
struct row_share {
    scalar x[THREAD_ROWS], v[THREAD_ROWS], w[THREAD_ROWS];
    real tau, shift;
    unsigned places; // for each row, six bits: its place among the block's columns, or MOST_OWN
    int written;     // the next reduced column that this block writes
};

BODY int own_row(int r)
{
    return threadIdx.x + r * REDUCING_THREADS;
}

// Functions with `Rows` serve the steps in which only a thread's last row can lie beyond the end.
template <int Rows> BODY bool has_row(int r, int end)
{
    return r < Rows - 1 || own_row(r) < end;
}

BODY int own_column(int l)
{
    return blockIdx.x + l * gridDim.x;
}

BODY int place_of(const row_share &s, int r)
{
    return s.places >> 6 * r & 63;
}

// The address of a column's last entry, which its rows count back from.
BODY scalar *column_end(const reduction_args &a, reduction_memory &m, int l)
{
    return l < a.resident ? m.columns + (l + 1) * a.order - 1
                          : a.corner - own_column(l) * a.leading;
}

template <typename T> BODY T add_warps(const T *parts)
{
    T sums[4] = {parts[0], parts[1], parts[2], parts[3]};
    UNROLLED_FOR (warp, 4, REDUCING_WARPS)
        sums[warp % 4] = sums[warp % 4] + parts[warp];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Updates some columns, and leaves each warp's share of their products with x.
template <int Rows, int Columns, bool Resident>
BODY void update_and_multiply(const reduction_args &a, reduction_memory &m, const row_share &s,
                              int first, int left)
{
    scalar *ends[Columns], tile[Rows][Columns] = {}, sums[Columns] = {};
    UNROLLED_FOR (k, 0, Columns) {
        ends[k] = Resident ? m.columns + (first + k + 1) * a.order - 1 - threadIdx.x
                           : column_end(a, m, first + k) - threadIdx.x;
        UNROLLED_FOR (r, 0, Rows)
            if (has_row<Rows>(r, left) && own_column(first + k) < left)
                tile[r][k] = ends[k][-r * REDUCING_THREADS];
    }
    UNROLLED_FOR (k, 0, Columns) {
        const scalar v = conjugate(m.at_columns[first + k][0]);
        const scalar w = s.tau * conjugate(m.at_columns[first + k][1]) - s.shift * v;
        UNROLLED_FOR (r, 0, Rows) {
            tile[r][k] = tile[r][k] - s.v[r] * w - s.w[r] * v;
            sums[k] = sums[k] + conjugate(tile[r][k]) * s.x[r];
        }
    }
    UNROLLED_FOR (k, 0, Columns)
        UNROLLED_FOR (r, 0, Rows)
            if (has_row<Rows>(r, left) && own_column(first + k) < left)
                ends[k][-r * REDUCING_THREADS] = tile[r][k];
    const group g = make_group_in_step(WARP);
    fold_lists<WARP / 2, Columns / 2>(g, sums);
    if (g.lane % (WARP / Columns) == 0)
        m.partial[first + g.lane / (WARP / Columns)][threadIdx.x / WARP] = sums[0];
}

template <int Rows>
BODY void pass_over_columns(const reduction_args &a, reduction_memory &m, const row_share &s,
                            int left)
{
    constexpr int BYTES = Rows * sizeof(scalar);
    constexpr int COLUMNS = Rows == 2 && BYTES <= 16 ? 8 : BYTES <= 40 ? 4 : 2;
    for (int first = 0; own_column(first) < left; first += COLUMNS) {
        if (first + COLUMNS <= a.resident)
            update_and_multiply<Rows, COLUMNS, true>(a, m, s, first, left);
        else
            update_and_multiply<Rows, COLUMNS, false>(a, m, s, first, left);
    }
}

BODY void leave_sum(double *parts, double own)
{
    own = group_sum(make_group_in_step(WARP), own);
    if (threadIdx.x % WARP == 0)
        parts[threadIdx.x / WARP] = own;
}

// H = I - tau v v^H with v = scale x but for a head of 1, and H x = beta e.
struct head_reflector {
    scalar scale, beta;
    real tau;
};

// The matrix is scaled to entries near 1, so a tail whose products could underflow is negligible.
BODY head_reflector reflect_head(scalar head, double tail)
{
    if (!(tail > (sizeof(real) == sizeof(float) ? 1e-50 : 1e-280)))
        return {from_real(0), head, 0};
    const polar x = polar_form(head);
    const double norm = sqrt(x.size * x.size + tail);
    return {times_wide(quick_inverse(norm + x.size), conjugate(x.phase)),
            times_wide(-norm, x.phase), static_cast<real>(1 + x.size * quick_inverse(norm))};
}

// Leaves A x in w, and the head's column in `next`.
template <int Rows>
BODY void receive_columns(const column_message *slots, int senders, unsigned tag, row_share &s,
                          scalar (&next)[Rows])
{
    bool complete;
    do {
        complete = true;
        UNROLLED_FOR (r, 0, Rows)
            if (has_row<Rows>(r, senders))
                complete &= slots[own_row(r)].poll(tag, &s.w[r], &next[r]);
    } while (!complete);
}

// Forms v and p = A v, and writes the column that has been reduced.
template <int Rows>
BODY void form_product(const reduction_args &a, reduction_memory &m, row_share &s,
                       const scalar (&next)[Rows], head_reflector h, int left)
{
    number product = {0, 0};
    UNROLLED_FOR (r, 0, Rows) {
        const bool head = r == Rows - 1 && own_row(r) == left - 1;
        s.v[r] = head ? from_real(1) : h.scale * s.x[r];
        s.w[r] = has_row<Rows>(r, left) ? h.scale * s.w[r] + next[r] : from_real(0);
        add_product(&product, s.v[r], s.w[r]);
        if (place_of(s, r) < MOST_OWN) {
            m.at_columns[place_of(s, r)][0] = s.v[r];
            m.at_columns[place_of(s, r)][1] = s.w[r];
        }
        if (head)
            m.p_head = s.w[r];
    }
    leave_sum(m.products, product.re);
    s.tau = h.tau;
    if (left != s.written)
        return;
    s.written -= gridDim.x;
    UNROLLED_FOR (r, 0, Rows)
        if (has_row<Rows>(r, left))
            a.corner[-own_row(r) - left * a.leading] = own_row(r) == left - 1 ? h.beta : s.v[r];
    if (threadIdx.x == 0)
        a.tau[a.order - 1 - left] = make_scalar(h.tau, 0);
}

// Takes row r of the column that follows `left` others.
BODY void take_entry(const reduction_args &a, reduction_memory &m, row_share &s, int r, int left,
                     scalar x)
{
    const int i = own_row(r);
    s.x[r] = i < left - 1 ? x : from_real(0);
    if (i == left - 1)
        m.x_head = x;
    if (i == left && place_of(s, r) < MOST_OWN)
        a.corner[-i - i * a.leading] = make_scalar(real_part(x), 0);
}

// w = tau p - v tau^2 (v^H p) / 2, and x = the head's column - v conj(w_head) - w.
template <int Rows>
BODY void finish_step(const reduction_args &a, reduction_memory &m, row_share &s,
                      const scalar (&next)[Rows], int left)
{
    s.shift = static_cast<real>(add_warps(m.products) / 2 * s.tau * s.tau);
    const scalar w_head = conjugate(s.tau * m.p_head - make_scalar(s.shift, 0));
    UNROLLED_FOR (r, 0, Rows) {
        s.w[r] = s.tau * s.w[r] - s.shift * s.v[r];
        const scalar x = next[r] - s.v[r] * w_head - s.w[r];
        if (r < Rows - 2)
            s.x[r] = x;
        else
            take_entry(a, m, s, r, left - 1, x);
    }
}

// The norm of x is found while the messages travel.
template <int Rows>
BODY void reduce_column(const reduction_args &a, reduction_memory &m, row_share &s, int left)
{
    const int senders = max(left, static_cast<int>(gridDim.x)), step = a.order - 1 - left;
    const unsigned tag = ~step >> 1 & 1;
    column_message *const slots = a.slots + step % 2 * a.order;
    // A warp that has lost its rows leaves zeros for its sums, and rests from the next step on.
    const bool busy =
        Rows > 1 || step == 0 || static_cast<int>(threadIdx.x) / WARP * WARP <= senders;
    if (busy)
        pass_over_columns<Rows>(a, m, s, left);
    __syncthreads();
    if (const int l = threadIdx.x; l < MOST_OWN && own_column(l) < senders) {
        const bool live = own_column(l) < left;
        slots[own_column(l)].send(tag, live ? add_warps(m.partial[l]) : from_real(0),
                                  live ? conjugate(column_end(a, m, l)[1 - left]) : from_real(0));
    }
    number tail = {0, 0};
    UNROLLED_FOR (r, 0, Rows)
        add_product(&tail, s.x[r], s.x[r]);
    if (busy)
        leave_sum(m.tails, tail.re);
    __syncthreads();
    scalar next[Rows] = {};
    if (busy) {
        const head_reflector h = reflect_head(m.x_head, add_warps(m.tails));
        receive_columns(slots, senders, tag, s, next);
        form_product(a, m, s, next, h, left);
    }
    __syncthreads();
    if (busy)
        finish_step(a, m, s, next, left);
}

template <int Rows>
BODY void reduce_columns(const reduction_args &a, reduction_memory &m, row_share &s)
{
    for (int left = min(a.order - 1, Rows * REDUCING_THREADS); left > (Rows - 1) * REDUCING_THREADS;
         left--)
        reduce_column<Rows>(a, m, s, left);
    if constexpr (Rows > 1)
        reduce_columns<Rows - 1>(a, m, s);
}

__global__ void __launch_bounds__(REDUCING_THREADS, 1) tridiagonalize(const reduction_args a)
{
    extern __shared__ double2 shared[];
    reduction_memory &m = *reinterpret_cast<reduction_memory *>(shared);
    row_share s = {};
    s.written = a.order - 1 - (a.order - 1 - blockIdx.x) % gridDim.x;
    UNROLLED_FOR (r, 0, THREAD_ROWS) {
        const int i = own_row(r);
        s.places |= (i < a.order && i % gridDim.x == blockIdx.x ? i / gridDim.x : MOST_OWN)
                    << 6 * r;
        if (i < a.order - 1)
            take_entry(a, m, s, r, a.order - 1, a.corner[-i - (a.order - 1) * a.leading]);
        for (int l = 0; i < a.order && l < a.resident && own_column(l) < a.order - 1; l++)
            column_end(a, m, l)[-i] = a.corner[-i - own_column(l) * a.leading];
    }
    if (threadIdx.x < 2 * MOST_OWN)
        m.at_columns[threadIdx.x / 2][threadIdx.x % 2] = from_real(0);
    __syncthreads();
    reduce_columns<THREAD_ROWS>(a, m, s);
}

int64_t tridiagonalize_order(gpu_queue *queue)
{
    if (static_cast<int64_t>(sizeof(reduction_memory)) >
        queue->backend->runtime->shared_bytes(queue))
        return 0;
    return smaller(THREAD_ROWS * REDUCING_THREADS, MOST_OWN * cuda_state(queue)->multiprocessors);
}

void launch_tridiagonalize(gpu_queue *queue, const void *given)
{
    constexpr int FEWEST_OWN = 4;
    const auto &a = *static_cast<const tridiagonalize_args *>(given);
    const int64_t blocks = smaller(cuda_state(queue)->multiprocessors, ceil_div(a.n, FEWEST_OWN));
    const int64_t column_bytes = a.n * sizeof(scalar),
                  room = queue->backend->runtime->shared_bytes(queue) - sizeof(reduction_memory);
    const int64_t resident = smaller(room / column_bytes, MOST_OWN);
    allow_all_shared_memory(queue, "tridiagonalize", tridiagonalize);
    launch_together(queue, "tridiagonalize", tridiagonalize, blocks, REDUCING_THREADS,
                    sizeof(reduction_memory) + resident * column_bytes,
                    reduction_args{static_cast<scalar *>(a.a) + (a.n - 1) * (a.leading + 1),
                                   static_cast<scalar *>(a.tau),
                                   static_cast<column_message *>(a.messages), a.leading,
                                   static_cast<int>(a.n), static_cast<int>(resident)});
}
