/* A ScaLAPACK program's view: grids, distributed arrays with guards round a sub-matrix, and calls
 * of any routine in any type. */
#ifndef HOIST_TESTS_SCALAPACK_FIXTURE_H
#define HOIST_TESTS_SCALAPACK_FIXTURE_H

#include "call.h"
#include "held.h"

/* Index 0 is for rows and 1 for columns. */
struct blacs_grid {
    int context, shape[2], own[2];
    MPI_Comm comm; /* of the grid's ranks */
};

/* What a trial runs on, and what it expects of a sound call. */
struct setting {
    struct blacs_grid grid;
    hoist_type type;
    int size;
    bool served;
    /* No offset and no source rank but 0, since some stock routines go wrong with them. */
    bool plain;
};

struct placement {
    int block[2], source[2], first[2]; /* `first` counts from 0 */
    int margin[2];                     /* the array's rows and columns after the sub-matrix */
};

struct spread {
    const struct setting *setting;
    int descriptor[DESCRIPTOR_WORDS], i, j, m, n;
    int columns; /* local */
    void *local;
    void *original;
};

/* `draw`, for ScaLAPACK's int. */
int pick(int count);
/* One of the letters, in either case. */
const char *pick_letter(const char *letters);

struct placement anywhere(const struct setting *s);
/* On the corner of a square block. */
struct placement on_a_corner(const struct setting *s);
/* With the rows distributed as in `a`, from another offset. */
struct placement beside(const struct setting *s, struct placement a);

/* Every entry of the array outside the sub-matrix is NaN. */
struct spread *spread_out(const struct setting *s, struct whole w, struct placement p);
/* Also checks that no byte outside the sub-matrix has changed. */
struct whole gather(const struct spread *x);
/* The next two compare with, and go back to, the array as it was made or last kept. */
bool is_untouched(const struct spread *x);
void restore(const struct spread *x);
void keep(const struct spread *x);
/* Fills a rectangle of the sub-matrix, counted from 0, until the next `restore`. */
void overwrite(const struct spread *x, int top, int bottom, int left, int right, value entry);

#define WITH(name, x)                                                                              \
    .name = (x)->local, .i##name = &(x)->i, .j##name = &(x)->j, .desc##name = (x)->descriptor

#define SET_MATRIX(call, name, x)                                                                  \
    ((call).name = (x)->local, (call).i##name = &(x)->i, (call).j##name = &(x)->j,                 \
     (call).desc##name = (x)->descriptor)

/* The first two are scratch memory. */
int *integer(int number);
void *scalar(hoist_type type, value number);
value get_entry(hoist_type type, const void *array, int64_t k);
/* An array that ends in a guard, which `invoke` checks. */
void *guarded(int64_t count, size_t size);

/* Gives the call work arrays of the sizes that a query returns. */
void add_workspace(struct invocation *call);

/* Makes the call as a program does, checks whether Hoist served it, and returns INFO or 0. */
int invoke(const struct invocation *call, bool served);
/* The same, but leaves the check to the caller. */
int attempt(const struct invocation *call, bool *served);
/* Calls the routine in the ScaLAPACK library itself. */
int invoke_stock(const struct invocation *call);
/* Any routine of that library, by the letters that follow p and the type's. */
any_function stock_function(hoist_type type, const char *stem);

/* Forgets the guards, and frees the scratch memory. */
void end_trial(void);

#endif
