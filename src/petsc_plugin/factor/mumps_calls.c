/* The numbers are those of the MUMPS user's guide. */
#include "factor/mumps_calls.h"

#include "factor/factor.h"

#include <petsc/private/matimpl.h>

#define KEY "hoist_mumps_calls"

enum { ICNTL_COUNT = 60, CNTL_COUNT = 15 };
enum {
    ICNTL_ERROR_ANALYSIS = 11,
    ICNTL_NULL_PIVOTS = 24,
    ICNTL_NULL_SPACE_BASIS = 25,
    ICNTL_DETERMINANT = 33
};

enum call {
    SET_ICNTL,
    SET_CNTL,
    GET_ICNTL,
    GET_CNTL,
    GET_INFO,
    GET_INFOG,
    GET_RINFO,
    GET_RINFOG,
    GET_NULL_PIVOTS, /* from here on only MUMPS can answer */
    GET_INVERSE,
    GET_INVERSE_TRANSPOSE,
    CALLS
};

typedef void (*any_function)(void);

struct record {
    PetscInt icntl[ICNTL_COUNT + 1];
    PetscReal cntl[CNTL_COUNT + 1];
    any_function own[CALLS]; /* NULL unless the matrix is MUMPS's */
};

static PetscErrorCode find_record(Mat matrix, struct record **record)
{
    return find_attached((PetscObject)matrix, KEY, (void **)record);
}

static PetscErrorCode set_icntl(Mat matrix, PetscInt index, PetscInt value)
{
    struct record *record;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    if (index >= 1 && index <= ICNTL_COUNT)
        record->icntl[index] = value;
    if (record->own[SET_ICNTL])
        PetscCall(((PetscErrorCode(*)(Mat, PetscInt, PetscInt))record->own[SET_ICNTL])(
            matrix, index, value));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_cntl(Mat matrix, PetscInt index, PetscReal value)
{
    struct record *record;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    if (index >= 1 && index <= CNTL_COUNT)
        record->cntl[index] = value;
    if (record->own[SET_CNTL])
        PetscCall(((PetscErrorCode(*)(Mat, PetscInt, PetscReal))record->own[SET_CNTL])(
            matrix, index, value));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* MUMPS gives a count that is too large for it as minus the millions. */
static PetscInt as_count(int64_t count)
{
    return (PetscInt)(count <= INT32_MAX ? count : -(count / 1000000));
}

/* MatMumpsGetInfog is not collective, so several ranks can only give what they know already. */
static PetscErrorCode count_negative_pivots(Mat matrix, const struct factor *factor,
                                            PetscInt *count)
{
    int64_t known = factor->dense.knows_inertia ? factor->dense.inertia.negative : -1;
    int ranks;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_size(comm_of(matrix), &ranks));
    if (factor->kind == SPARSE_FACTOR)
        known = sparse_factor_info(&factor->sparse).negative_eigenvalues;
    PetscCheck(known >= 0 || ranks == 1, PETSC_COMM_SELF, PETSC_ERR_SUP,
               "Hoist's factor of this matrix needs all ranks to count its negative pivots. Call "
               "MatGetInertia");
    *count = (PetscInt)known;
    if (known < 0)
        PetscCall(MatGetInertia(matrix, count, NULL, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* What only describes MUMPS's own work, such as its memory and its orderings, is 0. */
static PetscErrorCode answer_infog(Mat matrix, const struct factor *factor, PetscInt index,
                                   PetscInt *value)
{
    const hoist_direct_info info = sparse_factor_info(&factor->sparse);
    enum { NUMERICALLY_SINGULAR = -10 };

    PetscFunctionBegin;
    *value = 0;
    if (index == 1 && matrix->factorerrortype != MAT_FACTOR_NOERROR)
        *value = NUMERICALLY_SINGULAR;
    if (index == 3 || index == 9 || index == 20 || index == 29)
        *value = as_count(info.entries);
    if (index == 12 && factor->request.cholesky && (info.hermitian || !PetscDefined(USE_COMPLEX)))
        PetscCall(count_negative_pivots(matrix, factor, value));
    if (index == 28)
        *value = (PetscInt)info.nullity;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_integer(Mat matrix, enum call call, PetscInt index, PetscInt *value)
{
    struct record *record;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    PetscCall(factor_find(matrix, &factor));
    if (!factor)
        PetscCall(((PetscErrorCode(*)(Mat, PetscInt, PetscInt *))record->own[call])(matrix, index,
                                                                                    value));
    else if (call == GET_ICNTL)
        *value = index >= 1 && index <= ICNTL_COUNT ? record->icntl[index] : 0;
    else if (call == GET_INFOG || index == 1)
        PetscCall(answer_infog(matrix, factor, index, value));
    else
        *value = 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Hoist's own package has no MUMPS to leave these to, and 0 would pass for an answer. */
static PetscErrorCode get_real(Mat matrix, enum call call, PetscInt index, PetscReal *value)
{
    struct record *record;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    PetscCall(factor_find(matrix, &factor));
    PetscCheck(!factor || call != GET_RINFOG || index < 4 || index > 13 ||
                   !record->icntl[index < 12 ? ICNTL_ERROR_ANALYSIS : ICNTL_DETERMINANT],
               PETSC_COMM_SELF, PETSC_ERR_SUP,
               "Hoist's factor has neither MUMPS's error analysis nor a determinant");
    if (!factor)
        PetscCall(((PetscErrorCode(*)(Mat, PetscInt, PetscReal *))record->own[call])(matrix, index,
                                                                                     value));
    else
        *value = call == GET_CNTL && index >= 1 && index <= CNTL_COUNT ? record->cntl[index] : 0;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Has MUMPS make its own factor, if it has none. */
static PetscErrorCode find_mumps(Mat matrix, enum call call, any_function *own)
{
    struct record *record;
    struct factor *factor;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    PetscCall(factor_find(matrix, &factor));
    *own = record->own[call];
    if (factor)
        PetscCall(factor->hand_over(matrix, "the program asks for what only MUMPS computes"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_null_pivots(Mat matrix, PetscInt *count, PetscInt **rows)
{
    any_function own = NULL;

    PetscFunctionBegin;
    PetscCall(find_mumps(matrix, GET_NULL_PIVOTS, &own));
    PetscCall(((PetscErrorCode(*)(Mat, PetscInt *, PetscInt **))own)(matrix, count, rows));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_entries(Mat matrix, enum call call, Mat entries)
{
    any_function own = NULL;

    PetscFunctionBegin;
    PetscCall(find_mumps(matrix, call, &own));
    PetscCall(((PetscErrorCode(*)(Mat, Mat))own)(matrix, entries));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_inverse(Mat matrix, Mat entries)
{
    return get_entries(matrix, GET_INVERSE, entries);
}

static PetscErrorCode get_inverse_transpose(Mat matrix, Mat entries)
{
    return get_entries(matrix, GET_INVERSE_TRANSPOSE, entries);
}

#define QUESTION(name, call, getter, pointer)                                                      \
    static PetscErrorCode name(Mat matrix, PetscInt index, pointer value)                          \
    {                                                                                              \
        return getter(matrix, call, index, value);                                                 \
    }

QUESTION(get_icntl, GET_ICNTL, get_integer, PetscInt *)
QUESTION(get_info, GET_INFO, get_integer, PetscInt *)
QUESTION(get_infog, GET_INFOG, get_integer, PetscInt *)
QUESTION(get_cntl, GET_CNTL, get_real, PetscReal *)
QUESTION(get_rinfo, GET_RINFO, get_real, PetscReal *)
QUESTION(get_rinfog, GET_RINFOG, get_real, PetscReal *)

static const struct {
    const char *name;
    any_function function;
} calls[CALLS] = {
    [SET_ICNTL] = {"MatMumpsSetIcntl_C", (any_function)set_icntl},
    [SET_CNTL] = {"MatMumpsSetCntl_C", (any_function)set_cntl},
    [GET_ICNTL] = {"MatMumpsGetIcntl_C", (any_function)get_icntl},
    [GET_CNTL] = {"MatMumpsGetCntl_C", (any_function)get_cntl},
    [GET_INFO] = {"MatMumpsGetInfo_C", (any_function)get_info},
    [GET_INFOG] = {"MatMumpsGetInfog_C", (any_function)get_infog},
    [GET_RINFO] = {"MatMumpsGetRinfo_C", (any_function)get_rinfo},
    [GET_RINFOG] = {"MatMumpsGetRinfog_C", (any_function)get_rinfog},
    [GET_NULL_PIVOTS] = {"MatMumpsGetNullPivots_C", (any_function)get_null_pivots},
    [GET_INVERSE] = {"MatMumpsGetInverse_C", (any_function)get_inverse},
    [GET_INVERSE_TRANSPOSE] = {"MatMumpsGetInverseTranspose_C",
                               (any_function)get_inverse_transpose},
};

static PetscErrorCode destroy_record(container_argument argument)
{
    struct record *record = container_contents(argument);
    return PetscFree(record);
}

PetscErrorCode mumps_calls_attach(Mat matrix)
{
    PetscObject object = (PetscObject)matrix;
    struct record *record;
    PetscBool is_hoists;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    if (record)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscObjectTypeCompare(object, TYPE_NAME, &is_hoists));
    PetscCall(PetscNew(&record));
    PetscCall(attach_data(object, KEY, record, destroy_record));
    for (int i = 0; i < CALLS; i++) {
        PetscCall(PetscObjectQueryFunction(object, calls[i].name, &record->own[i]));
        if (record->own[i] || i < (is_hoists ? GET_NULL_PIVOTS : GET_ICNTL))
            PetscCall(PetscObjectComposeFunction(object, calls[i].name, calls[i].function));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mumps_calls_detach(Mat matrix)
{
    struct record *record;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    for (int i = 0; record && i < CALLS; i++)
        PetscCall(PetscObjectComposeFunction((PetscObject)matrix, calls[i].name, record->own[i]));
    PetscCall(PetscObjectCompose((PetscObject)matrix, KEY, NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mumps_calls_read_options(Mat matrix, bool *detects_null_pivots)
{
    PetscObject object = (PetscObject)matrix;
    struct record *record;
    char name[32];

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    for (int i = 1; i <= ICNTL_COUNT; i++) {
        snprintf(name, sizeof name, "-mat_mumps_icntl_%d", i);
        PetscCall(
            PetscOptionsGetInt(object->options, object->prefix, name, &record->icntl[i], NULL));
    }
    for (int i = 1; i <= CNTL_COUNT; i++) {
        snprintf(name, sizeof name, "-mat_mumps_cntl_%d", i);
        PetscCall(
            PetscOptionsGetReal(object->options, object->prefix, name, &record->cntl[i], NULL));
    }
    *detects_null_pivots = record->icntl[ICNTL_NULL_PIVOTS] == 1;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mumps_calls_ask_for_more(Mat matrix, bool *more)
{
    struct record *record;

    PetscFunctionBegin;
    PetscCall(find_record(matrix, &record));
    *more = record && record->own[SET_ICNTL] &&
            (record->icntl[ICNTL_ERROR_ANALYSIS] != 0 ||
             record->icntl[ICNTL_NULL_SPACE_BASIS] != 0 || record->icntl[ICNTL_DETERMINANT] != 0);
    PetscFunctionReturn(PETSC_SUCCESS);
}
