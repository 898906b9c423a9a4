/* Calls that are illegal, singular or not finite, and the least workspace that is legal. */
#include "problem.h"

enum flaw {
    NEGATIVE_ORDER,
    PAST_THE_END,
    BAD_SOURCE,
    BAD_DESCRIPTOR_TYPE,
    BAD_LETTER,
    OFF_THE_CORNER,
    OBLONG_BLOCKS,
    B_ELSEWHERE,
    BAD_PENCIL,
    BAD_RANGE,
    SHORT_WORK_ON_ONE_RANK,
    OTHER_ORDER_ON_ONE_RANK,
    NEGATIVE_ORDER_ON_ONE_RANK,
    NO_BLOCK_ON_ONE_RANK,
    SHORT_COLUMNS_ON_ONE_RANK,
    FLAWS
};

static const int *with_word(const int *descriptor, int word, int number)
{
    int *copy = scratch(DESCRIPTOR_WORDS, sizeof *copy);
    memcpy(copy, descriptor, DESCRIPTOR_WORDS * sizeof *copy);
    copy[word] = number;
    return copy;
}

/* Returns false if the routine cannot have the flaw. The stock eigensolvers hang if only some ranks
 * fail their first checks. */
static bool spoil(struct invocation *c, const struct blacs_grid *grid, enum flaw flaw)
{
    const bool here = grid->own[0] == grid->shape[0] - 1 && grid->own[1] == 0;
    const bool wants_corner = c->routine != GEQRF && c->routine != GELS && c->routine != GESVD;
    const enum routine routine = c->routine;
    /* The stock p?potri leaves these to its p?trtri, and then goes on, even past the array's end.
     */
    if (routine == POTRI && flaw >= BAD_LETTER && flaw <= OBLONG_BLOCKS)
        return false;
    switch (flaw) {
    case NEGATIVE_ORDER:
        c->n = integer(-1);
        return true;
    case PAST_THE_END:
        c->ia = integer(*c->ia + 1000 * c->desca[MB]);
        return true;
    case BAD_LETTER:
        c->uplo = c->trans = c->jobvt = "X";
        return routine != GETRF && routine != GESV && routine != GETRI && routine != GEQRF;
    case BAD_SOURCE:
        c->desca = with_word(c->desca, CSRC, grid->shape[1]);
        return true;
    case BAD_DESCRIPTOR_TYPE:
        c->desca = with_word(c->desca, DTYPE, 7);
        return true;
    case OFF_THE_CORNER:
        c->ia = integer(*c->ia + 1);
        c->m = c->n = integer(*c->n - 1);
        return wants_corner && c->desca[MB] > 1;
    case OBLONG_BLOCKS:
        c->desca = with_word(c->desca, NB, c->desca[NB] + 1);
        /* Wider blocks need more workspace, which would be a second flaw. */
        c->lwork = c->lrwork = integer(1 << 20);
        return wants_corner;
    case B_ELSEWHERE:
        if (!c->descb)
            return false;
        c->descb = with_word(c->descb, RSRC, (c->descb[RSRC] + 1) % grid->shape[0]);
        c->descb = with_word(c->descb, LLD, c->descb[ROWS]);
        return routine == GETRS || routine == GESV || routine == POTRS || routine == POSV ||
               routine == SYGST || routine == SYNGST || routine == SYGVX;
    case BAD_PENCIL:
        c->ibtype = integer(4);
        return routine == SYGST || routine == SYNGST;
    case BAD_RANGE:
        c->range = "I";
        c->iu = integer(*c->n + 1);
        return routine >= SYEVX;
    case SHORT_WORK_ON_ONE_RANK:
        c->lwork = here ? integer(0) : c->lwork;
        return routine >= SYNGST;
    case OTHER_ORDER_ON_ONE_RANK:
        c->n = integer(*c->n - here);
        return true;
    case NEGATIVE_ORDER_ON_ONE_RANK:
        c->n = here ? integer(-1) : c->n;
        return routine < SYEV;
    case NO_BLOCK_ON_ONE_RANK:
        c->desca = here ? with_word(c->desca, NB, 0) : c->desca;
        return routine <= POSV;
    default:
        c->desca = here ? with_word(c->desca, LLD, 0) : c->desca;
        return routine < SYEV;
    }
}

void try_illegal_arguments(const struct setting *s, enum routine routine)
{
    if (routine <= TRSM)
        return;
    /* Asked for vectors, the stock p?syev leaves a grid that it has not made. */
    const struct problem p = routine == SYEV ? pose_eigen(s, routine, "N", NULL) : pose(s, routine);
    for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
        struct invocation call = p.call;
        describe("%s with flaw %d", call_symbol(&call), flaw);
        if (!spoil(&call, &s->grid, flaw))
            continue;
        const int info = invoke(&call, false), stock = invoke_stock(&call);
        describe("%s with flaw %d: INFO is %d, and %d alone", call_symbol(&call), flaw, info,
                 stock);
        /* After these flaws the stock eigensolvers compare flags that they have not set, and may
         * blame another argument each time. */
        const bool erratic = routine >= SYEV && flaw <= BAD_DESCRIPTOR_TYPE;
        /* So does p?gels with TRANS, its first argument, on a rank whose matrix is illegal. */
        const bool blames_trans =
            routine == GELS &&
            (flaw <= BAD_DESCRIPTOR_TYPE || flaw >= NEGATIVE_ORDER_ON_ONE_RANK) &&
            (info == -1 || stock == -1);
        CHECK(info < 0 && (erratic || blames_trans ? stock < 0 : info == stock));
        CHECK(is_untouched(p.on_a) && is_untouched(p.on_b) && (!p.on_c || is_untouched(p.on_c)));
    }
    CHECK(invoke(&p.call, true) == 0);
}

/* NaN in B or C has the call passed on if the routine reads that matrix, and only then. */
static void try_other_non_finite(const struct problem *p)
{
    const enum routine routine = p->call.routine;
    const bool reads_b = routine <= TRMM ? routine != SYRK && routine != COMPLEX_SYRK
                                         : routine == SYGST || routine == SYNGST;
    restore(p->on_a);
    overwrite(p->on_b, 0, 1, 0, 1, NAN);
    if (p->on_c)
        restore(p->on_c);
    CHECK(invoke(&p->call, !reads_b) == 0);
    if (routine >= TRMM)
        return;
    restore(p->on_b);
    overwrite(p->on_c, 0, 1, 0, 1, NAN);
    invoke(&p->call, get_real(p->call.type, p->call.beta, 0) == 0);
}

void try_non_finite(const struct setting *s, enum routine routine)
{
    /* The other eigensolvers share p?syev's path, and their stock forms may abort or hang.
     * So may p?gesvd. */
    if (routine > SYEV || routine == GESVD)
        return;
    const struct problem p = routine == SYEV ? pose_eigen(s, routine, "N", NULL) : pose(s, routine);
    /* An entry that the routine reads, whichever triangle and diagonal it uses. */
    const int row = s->size - 1 - (triangle_of(&p.call) == HOIST_UPPER),
              column = s->size - 1 - (triangle_of(&p.call) == HOIST_LOWER);
    overwrite(p.on_a, row, row + 1, column, column + 1, routine < SYEV && pick(2) ? INFINITY : NAN);
    invoke(&p.call, false);
    if (is_symmetric_product(routine) || is_inverse(routine)) {
        try_other_non_finite(&p);
        return;
    }
    if (routine == GETRF || routine == POTRF || routine == GEQRF || routine == SYEV)
        return;
    /* The other right-hand sides come out right only if ScaLAPACK got its input whole. */
    const struct spread *spoiled = routine == GEMM ? p.on_c : p.on_b;
    restore(p.on_a);
    restore(spoiled);
    overwrite(spoiled, 0, 1, 0, 1, NAN);
    const bool read = routine != GEMM || get_entry(s->type, p.call.beta, 0) != 0;
    CHECK(invoke(&p.call, !read) == 0);
    CHECK(isnan(one_norm(gather(spoiled))) == read);
    judge_linear(&p, 1);
}

static void try_rank_deficient(const struct problem *p, int k)
{
    const struct spread *a = p->on_a;
    const bool wide = a->m < a->n;
    overwrite(a, wide ? k : 0, wide ? k + 1 : a->m, wide ? 0 : k, wide ? a->n : k + 1, 0);
    CHECK(invoke(&p->call, true) == k + 1 && is_untouched(p->on_b));
    overwrite(a, 0, a->m, 0, a->n, 0);
    CHECK(invoke(&p->call, true) == 0 && one_norm(gather(p->on_b)) == 0);
}

static void try_singular_factor(const struct setting *s, enum routine routine)
{
    struct problem p = pose(s, routine);
    const int k = pick(s->size);
    p.call.diag = "N";
    for (int i = 0; i < s->size; i++)
        overwrite(p.on_a, i, i + 1, i, i + 1, i != k);
    keep(p.on_a);
    CHECK(invoke(&p.call, true) == k + 1 && is_untouched(p.on_a));
    CHECK(invoke_stock(&p.call) == k + 1);
}

void try_singular(const struct setting *s, enum routine routine)
{
    if (routine == TRTRI || routine == POTRI || routine == GETRI)
        try_singular_factor(s, routine);
    const bool lu = routine == GETRF || routine == GESV;
    if (!lu && routine != POTRF && routine != POSV && routine != GELS && routine != SYGVX)
        return;
    const struct problem p = pose(s, routine);
    const int k = pick(s->size);
    if (routine == GELS) {
        try_rank_deficient(&p, k);
    } else if (routine == SYGVX) {
        overwrite(p.on_b, k, k + 1, k, k + 1, -1);
        CHECK(invoke(&p.call, true) == 16 && p.call.ifail[0] == k + 1);
        CHECK(is_untouched(p.on_a) && is_untouched(p.on_c));
    } else {
        overwrite(p.on_a, lu ? 0 : k, lu ? s->size : k + 1, k, k + 1, lu ? 0 : -1);
        CHECK(invoke(&p.call, true) == k + 1 && is_untouched(p.on_b));
        const struct whole factors = gather(p.on_a);
        CHECK(lu ? AT(factors, k, k) == 0 && isfinite(one_norm(factors))
                 : same_bits(factors, whole_triangle(factors, triangle_of(&p.call), false, NAN)));
    }
}

static void restore_inputs(const struct problem *p)
{
    restore(p->on_a);
    restore(p->on_b);
}

/* Finds the least size that Hoist serves. ScaLAPACK must reject the smaller ones, and accept that
 * one. The drivers with a RANGE need one size on all ranks; the others' is varied on the first. */
static void find_least(struct problem *p, const int **length)
{
    const struct blacs_grid *grid = &p->setting->grid;
    const bool here = p->call.routine >= SYEVX || (grid->own[0] == 0 && grid->own[1] == 0);
    const int *queried = *length;
    int refused = 0, accepted = here ? *queried : 0;
    MPI_Allreduce(MPI_IN_PLACE, &accepted, 1, MPI_INT, MPI_MAX, grid->comm);
    for (int middle = accepted - 1; middle > refused; middle = (refused + accepted) / 2) {
        bool served;
        *length = here ? integer(middle) : queried;
        restore_inputs(p);
        const int info = attempt(&p->call, &served);
        CHECK(served ? info == 0 : info < 0);
        *(served ? &accepted : &refused) = middle;
    }
    *length = here ? integer(accepted) : queried;
    restore_inputs(p);
    CHECK(invoke_stock(&p->call) >= 0);
    *length = queried;
}

void try_least_workspace(const struct setting *s, enum routine routine)
{
    const bool has_range = routine >= SYEVX;
    for (int i = 0; routine >= SYNGST && i < (has_range ? 4 : 1); i++) {
        struct problem p =
            has_range ? pose_eigen(s, routine, &"VVVN"[i], &"AIVA"[i]) : pose(s, routine);
        describe("%s, variant %d", call_symbol(&p.call), i);
        CHECK(invoke(&p.call, true) == 0);
        CHECK(get_real(s->type, p.call.work, 0) == *p.call.lwork);
        CHECK(!p.call.iwork || p.call.iwork[0] == *p.call.liwork);
        find_least(&p, &p.call.lwork);
        if (p.call.lrwork)
            find_least(&p, &p.call.lrwork);
        /* The stock p?heevd does not look at LIWORK. */
        if (has_range || routine == GETRI)
            find_least(&p, &p.call.liwork);
    }
}
