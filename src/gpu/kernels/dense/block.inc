/* The bodies of the kernels in block.h, which has their formulas, apart from those in
 * subnormal.inc. */

BODY void copy_entries_body(const struct copy_entries_args *a, int64_t item)
{
    const int64_t j = item / a->rows, i = item - j * a->rows;
    const scalar x = ((const scalar *)a->from)[listed(a->from_lists[0], i) * a->from_strides[0] +
                                               listed(a->from_lists[1], j) * a->from_strides[1]];
    ((scalar *)a->to)[listed(a->to_lists[0], i) * a->to_strides[0] +
                      listed(a->to_lists[1], j) * a->to_strides[1]] =
        a->conjugate ? conjugate(x) : x;
}

struct permute_rows_memory {
    scalar held[PERMUTED_BYTES / sizeof(scalar)];
};

struct permutation {
    const struct permute_rows_args *args;
    scalar *column, *held;
};

/* A thread has this many loads in flight. */
enum { MOVED_AT_ONCE = 8 };

BODY int permuting_threads(const struct permute_rows_args *a)
{
    return ((int)a->count + MOVED_AT_ONCE - 1) / MOVED_AT_ONCE;
}

/* held = column(0:count) */
BODY void load_top_rows(const struct permutation *p, int number)
{
    const int count = (int)p->args->count, step = permuting_threads(p->args);
    scalar x[MOVED_AT_ONCE];
    UNROLLED_FOR (k, 0, MOVED_AT_ONCE)
        x[k] = number + k * step < count ? p->column[number + k * step] : from_real(0);
    UNROLLED_FOR (k, 0, MOVED_AT_ONCE)
        if (number + k * step < count)
            p->held[number + k * step] = x[k];
}

/* column(k) = old(from[k]), and a row from below the top gets old(back[k]). */
BODY void exchange_rows(const struct permutation *p, int number)
{
    const int count = (int)p->args->count, step = permuting_threads(p->args);
    int64_t from[MOVED_AT_ONCE];
    scalar x[MOVED_AT_ONCE];
    UNROLLED_FOR (k, 0, MOVED_AT_ONCE)
        from[k] = number + k * step < count ? p->args->from[number + k * step] : 0;
    UNROLLED_FOR (k, 0, MOVED_AT_ONCE)
        x[k] = from[k] < count ? p->held[from[k]] : p->column[from[k]];
    UNROLLED_FOR (k, 0, MOVED_AT_ONCE) {
        if (from[k] >= count)
            p->column[from[k]] = p->held[p->args->back[number + k * step]];
        if (number + k * step < count)
            p->column[number + k * step] = x[k];
    }
}

/* laswp on each column, as one permutation through shared memory. */
BODY void permute_rows_body(const struct permute_rows_args *a, int64_t item,
                            struct permute_rows_memory *memory)
{
    for (int64_t j = item; j < a->columns; j += a->n) {
        const struct permutation p = {a, (scalar *)a->top + j * a->leading, memory->held};
        PHASE(load_top_rows, &p, permuting_threads(a));
        PHASE(exchange_rows, &p, permuting_threads(a));
    }
}

/* How far below the diagonal an entry lies. */
BODY int64_t depth_of(const struct region_args *a, int64_t i, int64_t j)
{
    return global_index(a->places[0], i) - global_index(a->places[1], j);
}

BODY bool in_region(const struct region_args *a, int64_t i, int64_t j)
{
    if (a->region == REGION_ALL)
        return true;
    const int64_t depth = depth_of(a, i, j);
    return a->region == REGION_UPPER ? depth <= 0 : depth >= (a->region == REGION_BELOW);
}

/* a = 2^exponent (factor a + added) + constant I */
BODY void update_entries_body(const struct region_args *a, int64_t item)
{
    const int64_t j = item / a->rows, i = item - j * a->rows;
    if (!in_region(a, i, j))
        return;
    scalar *entry = (scalar *)a->a + i + j * a->leading;
    const bool diagonal = (a->constant != 0 || a->real_diagonal) && depth_of(a, i, j) == 0;
    scalar x = from_real(0);
    if (a->factor.re != 0 || a->factor.im != 0)
        x = diagonal && a->real_diagonal ? make_scalar(real_part(*entry), 0) : *entry;
    if (a->factor.re != 1 || a->factor.im != 0)
        x = from_number(a->factor) * x;
    if (a->added)
        x = x + ((const scalar *)a->added)[i + j * a->added_leading];
    if (a->exponent != 0)
        x = times_power_of_two(x, a->exponent);
    if (diagonal)
        x = make_scalar(real_part(x) + (real)a->constant, a->real_diagonal ? 0 : imaginary_part(x));
    *entry = x;
}

BODY void add_triangles_body(const struct add_triangles_args *a, int64_t item)
{
    const int64_t j = item / a->order, i = j - j % a->order + item % a->order;
    if (i < j)
        return;
    scalar *entry = (scalar *)a->a + i + j * a->leading;
    const scalar x = *entry + ((const scalar *)a->added)[item];
    *entry = i == j && a->real_diagonal ? make_scalar(real_part(x), 0) : x;
}

/* The bits of an entry's size, which are in the order of the sizes, with NaN last. */
BODY int64_t size_bits(scalar x, bool by_parts)
{
    const double re = fabs((double)real_part(x)), im = fabs((double)imaginary_part(x));
    /* hypot and fmax may both drop a NaN. */
    const double size = isnan(re + im) ? re + im
                                       : (!KERNEL_COMPLEX ? re
                                          : by_parts      ? fmax(re, im)
                                                          : magnitude(x));
    int64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return bits & INT64_MAX;
}

BODY void largest_entry_body(const struct region_args *a, int64_t item)
{
    enum { AT_ONCE = 4 };
    const int64_t rows_on = a->n % a->rows, columns_on = a->n / a->rows;
    int64_t largest = 0;
    for (int64_t i = item % a->rows, j = item / a->rows; j < a->columns;) {
        scalar x[AT_ONCE];
        UNROLLED_FOR (k, 0, AT_ONCE) {
            x[k] = j < a->columns && in_region(a, i, j) ? ((const scalar *)a->a)[i + j * a->leading]
                                                        : from_real(0);
            i += rows_on;
            j += columns_on + (i >= a->rows);
            i -= i >= a->rows ? a->rows : 0;
        }
        UNROLLED_FOR (k, 0, AT_ONCE) {
            const int64_t bits = size_bits(x[k], a->by_parts);
            largest = bits > largest ? bits : largest;
        }
    }
    atomic_max(a->largest, largest);
}

BODY void line_sums_body(const struct line_sums_args *a, int64_t item)
{
    const int64_t lines = a->n / a->parts;
    /* Neighbouring items read neighbouring entries, whichever way the lines run. */
    const int64_t line = a->along == 1 ? item / a->parts : item % lines;
    const int64_t part = a->along == 1 ? item % a->parts : item / lines;
    double sum = 0;
    for (int64_t k = part; k < a->length; k += a->parts) {
        const double size =
            ldexp(magnitude(((const scalar *)a->a)[line * a->across + k * a->along]), a->exponent);
        sum += a->squared ? size * size : size;
    }
    a->sums[part + a->parts * line] = sum;
}

BODY void mark_zero_diagonal_body(const struct mark_zero_diagonal_args *a, int64_t i)
{
    if (is_zero(((const scalar *)a->a)[i + i * a->leading]))
        mark_row(a->mark, a->first + i);
}

BODY void explicit_reflectors_body(const struct reflector_args *a, int64_t item)
{
    const int64_t j = item / a->rows, i = item - j * a->rows;
    scalar x = a->top && i <= j ? from_real(i == j) : ((const scalar *)a->a)[i + j * a->leading];
    ((scalar *)a->v)[i + j * a->v_leading] =
        is_zero(((const scalar *)a->tau)[j]) ? from_real(0) : x;
}

/* T^-1(j, j) = 1 / tau_j, whose real part is |v_j|^2 / 2. */
BODY void reflector_diagonal_body(const struct reflector_args *a, int64_t j)
{
    const scalar tau = ((const scalar *)a->tau)[j];
    scalar *diagonal = (scalar *)a->v + j + j * a->v_leading;
    *diagonal = is_zero(tau)
                    ? from_real(1)
                    : make_scalar(real_part(*diagonal) / 2, imaginary_part(reciprocal(tau)));
}

/* s_j = -sign(re q_jj) */
BODY real lu_sign(const struct signed_lu_args *a, int64_t j)
{
    return real_part(((const scalar *)a->q)[j + j * a->q_leading]) < 0 ? 1 : -1;
}

/* u_jj = q_jj - s_j */
BODY scalar lu_pivot(const struct signed_lu_args *a, int64_t j)
{
    return ((const scalar *)a->q)[j + j * a->q_leading] - from_real(lu_sign(a, j));
}

/* q_ij -= q_ik q_kj / u_kk */
BODY void signed_lu_step_body(const struct signed_lu_args *a, int64_t item)
{
    const int64_t k = a->step, left = a->order - k - 1, i = k + 1 + item % left,
                  j = k + 1 + item / left;
    scalar *q = (scalar *)a->q;
    q[i + j * a->q_leading] = q[i + j * a->q_leading] - q[i + k * a->q_leading] *
                                                            reciprocal(lu_pivot(a, k)) *
                                                            q[k + j * a->q_leading];
}

/* v_ij = q_ij / u_jj below the diagonal, S R on and above it, and tau_j = -s_j u_jj. */
BODY void signed_lu_finish_body(const struct signed_lu_args *a, int64_t item)
{
    const int64_t i = item % a->order, j = item / a->order;
    const scalar q = ((const scalar *)a->q)[i + j * a->q_leading];
    ((scalar *)a->u)[item] = i == j ? lu_pivot(a, j) : (i < j ? q : from_real(0));
    ((scalar *)a->top)[i + j * a->top_leading] =
        i > j ? q * reciprocal(lu_pivot(a, j))
              : lu_sign(a, i) * ((const scalar *)a->r)[i + j * a->r_leading];
    if (i == j)
        ((scalar *)a->tau)[j] = -lu_sign(a, j) * lu_pivot(a, j);
}
