/* Each rank sends the conjugate of every entry to the rank of its mirror image, in one all-to-all
 * exchange. Sorting then brings a_ij and conj(a_ji) together. Repeated entries are added in the
 * file's order on both sides, so the two halves of the result agree in every bit. */
#include "solve/hermitian_part.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct term {
    struct entry entry;
    int64_t order; /* among the entries of the rank that read it */
    double root;   /* sqrt |a_ii|, for the row in which it was read */
    int64_t mirrored;
};

struct terms {
    struct term *list; /* this rank's own, and then the mirror images that it received */
    int64_t own, count;
};

static double diagonal_root(const struct sparse_rows *a, int64_t row)
{
    double real = 0, imaginary = 0;
    for (int64_t k = a->row_starts[row] - 1; k < a->row_starts[row + 1] - 1; k++) {
        if (a->columns[k] - 1 == a->split.first + row) {
            real += a->values[k * a->parts];
            imaginary += a->parts == 2 ? a->values[2 * k + 1] : 0;
        }
    }
    return sqrt(hypot(real, imaginary));
}

static void list_own(const struct sparse_rows *a, struct term *list)
{
    for (int64_t row = 0; row < a->split.count; row++) {
        const double root = diagonal_root(a, row);
        for (int64_t k = a->row_starts[row] - 1; k < a->row_starts[row + 1] - 1; k++) {
            list[k] = (struct term){{a->split.first + row, a->columns[k] - 1, {0, 0}}, k, root, 0};
            memcpy(list[k].entry.value, &a->values[k * a->parts],
                   (size_t)a->parts * sizeof(double));
        }
    }
}

static struct term mirror_image(struct term term)
{
    const struct entry *const e = &term.entry;
    return (struct term){
        {e->column, e->row, {e->value[0], -e->value[1]}}, term.order, term.root, 1};
}

/* What one rank sends to each, or receives from each. */
struct shares {
    int *counts, *starts;
};

static int64_t add_up(struct shares shares, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        shares.starts[rank] = total <= INT_MAX ? (int)total : 0;
        total += shares.counts[rank];
    }
    return total;
}

static bool exchange(const struct matrix_input *input, const struct sparse_rows *a,
                     struct shares out, struct shares in, struct terms *terms,
                     struct failure *failure)
{
    for (int64_t k = 0; k < a->entries; k++)
        out.counts[row_split_rank(&a->split, a->columns[k] - 1)]++;
    MPI_Alltoall(out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, input->comm);
    const int64_t received = add_up(in, input->ranks);
    terms->own = add_up(out, input->ranks);
    terms->count = terms->own + received;
    struct term *const images = calloc((size_t)terms->own + 1, sizeof *images);
    terms->list = calloc((size_t)terms->count + 1, sizeof *terms->list);
    const bool ok =
        matrix_input_allocated(input, images && terms->list && received <= INT_MAX, failure);
    if (ok) {
        list_own(a, terms->list);
        for (int64_t k = 0; k < terms->own; k++)
            images[out.starts[row_split_rank(&a->split, a->columns[k] - 1)]++] =
                mirror_image(terms->list[k]);
        add_up(out, input->ranks);
        MPI_Datatype type;
        MPI_Type_contiguous((int)sizeof *images, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Alltoallv(images, out.counts, out.starts, type, terms->list + terms->own, in.counts,
                      in.starts, type, input->comm);
        MPI_Type_free(&type);
    }
    free(images);
    return ok;
}

static int by_place(const void *left, const void *right)
{
    const struct term *const x = left, *const y = right;
    if (x->entry.row != y->entry.row)
        return x->entry.row < y->entry.row ? -1 : 1;
    if (x->entry.column != y->entry.column)
        return x->entry.column < y->entry.column ? -1 : 1;
    return (x->order > y->order) - (x->order < y->order);
}

static bool collect_terms(const struct matrix_input *input, const struct sparse_rows *a,
                          struct terms *terms, struct failure *failure)
{
    const size_t ranks = (size_t)input->ranks;
    int *const lists = calloc(4 * ranks, sizeof *lists);
    const bool ok = matrix_input_allocated(input, lists && a->entries <= INT_MAX, failure) &&
                    exchange(input, a, (struct shares){lists, lists + ranks},
                             (struct shares){lists + 2 * ranks, lists + 3 * ranks}, terms, failure);
    if (ok)
        qsort(terms->list, (size_t)terms->count, sizeof *terms->list, by_place);
    free(lists);
    return ok;
}

/* Whether exactly one side of the diagonal has entries. */
static bool is_triangular(MPI_Comm comm, const struct terms *terms)
{
    int filled[2] = {0, 0}; /* below and above */
    for (const struct term *t = terms->list; t < terms->list + terms->count; t++)
        if (!t->mirrored && t->entry.row != t->entry.column)
            filled[t->entry.row < t->entry.column] = 1;
    MPI_Allreduce(MPI_IN_PLACE, filled, 2, MPI_INT, MPI_MAX, comm);
    return filled[0] != filled[1];
}

/* The terms at one place: a_ij and conj(a_ji). Without the latter, row j judges the pair. */
struct pair {
    int64_t row, column;
    double values[2][2], column_root;
    bool has_image;
};

static struct pair next_pair(const struct terms *terms, int64_t *position)
{
    const struct entry *const first = &terms->list[*position].entry;
    struct pair pair = {.row = first->row, .column = first->column};
    for (; *position < terms->count; ++*position) {
        const struct term *const term = &terms->list[*position];
        if (term->entry.row != pair.row || term->entry.column != pair.column)
            break;
        for (int part = 0; part < 2; part++)
            pair.values[term->mirrored][part] += term->entry.value[part];
        if (term->mirrored) {
            pair.has_image = true;
            pair.column_root = term->root;
        }
    }
    return pair;
}

/* Fills `mean`, and returns false at the first pair that differs, which it puts into *flaw. */
static bool average(const struct sparse_rows *a, const struct terms *terms,
                    struct sparse_rows *mean, struct asymmetry *flaw)
{
    int64_t position = 0;
    mean->row_starts[0] = 1;
    for (int64_t row = 0; row < a->split.count; row++) {
        const double root = diagonal_root(a, row);
        while (position < terms->count && terms->list[position].entry.row == a->split.first + row) {
            const struct pair p = next_pair(terms, &position);
            const double difference =
                hypot(p.values[0][0] - p.values[1][0], p.values[0][1] - p.values[1][1]);
            if (p.has_image && !(difference <= HERMITIAN_TOLERANCE * root * p.column_root)) {
                flaw->row = p.row > p.column ? p.row : p.column;
                flaw->column = p.row + p.column - flaw->row;
                flaw->difference = difference;
                return false;
            }
            for (int part = 0; part < a->parts; part++)
                mean->values[mean->entries * a->parts + part] =
                    p.values[0][part] / 2 + p.values[1][part] / 2;
            mean->columns[mean->entries++] = p.column + 1;
        }
        mean->row_starts[row + 1] = mean->entries + 1;
    }
    return true;
}

bool take_hermitian_part(const struct matrix_input *input, struct sparse_rows *a,
                         const struct hermitian_requirement *requirement, struct failure *failure)
{
    if (banner_says_hermitian(&input->header))
        return true;
    struct terms terms = {0};
    struct sparse_rows mean = {.split = a->split, .parts = a->parts};
    bool ok = collect_terms(input, a, &terms, failure) &&
              matrix_input_allocated(input, sparse_rows_allocate(&mean, terms.count), failure);
    if (ok) {
        struct asymmetry flaw = {.triangular = is_triangular(input->comm, &terms)};
        ok = agree(input->comm,
                   average(a, &terms, &mean, &flaw) ||
                       refuse_asymmetry(input, requirement, flaw, failure),
                   failure);
    }
    free(terms.list);
    sparse_rows_free(a);
    *a = mean;
    return ok;
}
