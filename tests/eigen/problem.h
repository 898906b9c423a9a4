/* An eigenproblem that is put into Hoist, solved, and judged without Hoist's help. */
#ifndef HOIST_TESTS_PROBLEM_H
#define HOIST_TESTS_PROBLEM_H

#include "reference.h"

enum method { TWO_STAGE, VENDOR, AUTOMATIC };

/* A context with its eigensolver set. */
struct path {
    hoist_context *context;
    enum method method;
    MPI_Comm comm; /* the caller's own */
};

/* With the job's options, and then these. */
PRINTF_LIKE(3) struct path open_path(MPI_Comm comm, enum method method, const char *format, ...);
/* Checks that no device memory is still in use. */
void close_path(struct path path);

/* From a zeroed path on, opens and closes the two-stage path and, with one owner, the vendor's, in
 * the job's block. One rank with a GPU then takes one stage, as AUTOMATIC. */
bool next_path(struct path *path, const hoist_context *job);
/* The job's block or, if it sets none, a small one. */
int64_t job_block(const hoist_context *job);

enum operand { A, B, Z, OPERANDS };
enum { NO_VECTORS = -1 };
/* A storage beside those of held.h: hoist_dense_create with its default block. */
#define PLAIN STORAGES

struct problem {
    struct path path;
    hoist_type type;
    struct whole a, b; /* both triangles; for a standard problem b.at is NULL */
    hoist_eigen_request request;
    int64_t columns; /* of Z, or NO_VECTORS */
    enum storage storages[OPERANDS];
    int grid_rows;              /* for PLAIN; 0 lets Hoist pick */
    const hoist_layout *layout; /* if given, replaces the storages */
    int exponents[2];           /* Hoist gets A and B times 2 to these; B's is even */
    const double *spectrum;     /* all eigenvalues; LAPACK's if it is left NULL */
    double condition;           /* of B, by which the eigenvalues' tolerance grows */
    const unsigned char *marks; /* for HOIST_BY_CHOICE */
    bool defeats_vendor;        /* two stages may have to take over */
};

/* All pairs of `a`, with the triangle and the storages drawn at random. */
struct problem problem_of(struct path path, hoist_type type, struct whole a);
/* Adds a random, well-conditioned B. */
void add_pencil(struct problem *p, hoist_pencil pencil);
void store_all(struct problem *p, enum storage storage);
/* Draws a subset of this kind, and gives Z just enough columns or a few more. */
void draw_subset(struct problem *p, hoist_subset subset);

const double *spectrum_of(struct problem *p);
/* max(n, 50) eps max|lambda|, times B's condition. */
double value_tolerance(struct problem *p);
/* Whether the request asks for eigenvalue i. */
bool is_wanted(struct problem *p, int64_t i);

struct run {
    struct problem *problem;
    struct whole given[OPERANDS]; /* `at` is NULL for one that is left out */
    struct held held[OPERANDS];
    double *values;
    hoist_eigen_result result;
    int choices;    /* calls of the callback */
    struct whole z; /* set by run_judge */
};

/* Puts the matrices into Hoist, with NaN in A's other triangle. */
struct run run_begin(struct problem *p);
/* Puts `w` in an operand's place. */
void run_replace(struct run *r, enum operand operand, struct whole w);
hoist_status run_call(struct run *r);
/* Check the eigenvalues and the result, and those with the vectors and B's factor. */
void judge_values(const struct run *r);
void run_judge(struct run *r);
/* Whether an operand has the bits that it was given, or is left out. */
bool is_unchanged(const struct run *r, enum operand operand);
bool all_unchanged(const struct run *r);
/* Checks the padding, and destroys the matrices. */
void run_end(struct run *r);

/* All of the above, for a call that must succeed. */
struct run solve(struct problem *p);

#endif
