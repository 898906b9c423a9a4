/* A random legal call of any routine, and the judge of its result. */
#ifndef HOIST_TESTS_SCALAPACK_PROBLEM_H
#define HOIST_TESTS_SCALAPACK_PROBLEM_H

#include "fixture.h"

struct problem {
    const struct setting *setting;
    struct invocation call;
    /* The matrices that are meant. The arrays hold NaN wherever the routine may not read. */
    struct whole a, b, c;
    struct spread *on_a, *on_b, *on_c; /* the last is a product's C or an eigensolver's Z */
};

/* One of them is the setting's size, and none is less. */
void pick_extents(const struct setting *s, int count, int extents[]);
/* op(A) for the letter of a TRANS, or for NULL. */
struct whole apply(const char *op, struct whole a);

/* The smallest of M, N and K is the setting's size. The factors for p?getrs and p?potrs come from
 * the stock routines. */
struct problem pose_linear(const struct setting *s, enum routine routine);
/* Checks the columns of the result from `first` on, and has stock routines consume the factors. */
void judge_linear(const struct problem *p, int first);

/* `job` and `range` are letters, or NULL to draw them. */
struct problem pose_eigen(const struct setting *s, enum routine routine, const char *job,
                          const char *range);
void judge_eigen(const struct problem *p);

/* U is on_c, and VT is on_b. */
struct problem pose_svd(const struct setting *s);
void judge_svd(const struct problem *p);

static inline bool is_symmetric_product(enum routine routine)
{
    return routine >= SYMM && routine <= TRMM;
}

struct problem pose_symmetric(const struct setting *s, enum routine routine);
void judge_symmetric(const struct problem *p);

/* These take in the reduction of a pencil. */
static inline bool is_inverse(enum routine routine)
{
    return routine >= TRTRI && routine <= GETRI;
}

struct problem pose_inverse(const struct setting *s, enum routine routine);
void judge_inverse(const struct problem *p);

static inline struct problem pose(const struct setting *s, enum routine routine)
{
    if (is_symmetric_product(routine))
        return pose_symmetric(s, routine);
    if (is_inverse(routine))
        return pose_inverse(s, routine);
    if (routine == GESVD)
        return pose_svd(s);
    return routine < SYEV ? pose_linear(s, routine) : pose_eigen(s, routine, NULL, NULL);
}

static inline void judge(const struct problem *p)
{
    if (is_symmetric_product(p->call.routine))
        judge_symmetric(p);
    else if (is_inverse(p->call.routine))
        judge_inverse(p);
    else if (p->call.routine == GESVD)
        judge_svd(p);
    else if (p->call.routine < SYEV)
        judge_linear(p, 0);
    else
        judge_eigen(p);
}

static inline struct whole adjoint(struct whole a)
{
    return whole_op(a, HOIST_CONJUGATE_TRANSPOSE);
}

static inline hoist_triangle triangle_of(const struct invocation *call)
{
    return letter(call->uplo) == 'U' ? HOIST_UPPER : HOIST_LOWER;
}

/* Checks a Cholesky factor of `a`, and that the other triangle is still NaN. */
void judge_cholesky(const struct problem *p, struct whole a, const struct spread *factor);

typedef void routine_trial(const struct setting *s, enum routine routine);
routine_trial try_illegal_arguments, try_non_finite, try_singular, try_least_workspace;

#endif
