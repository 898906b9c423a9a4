/* The parsed form of the options in option_table.h. */
#ifndef HOIST_CORE_OPTIONS_H
#define HOIST_CORE_OPTIONS_H

#include "core/fault.h"
#include "core/option_table.h"

enum backend_choice { BACKEND_AUTO, BACKEND_CUDA, BACKEND_HOST };
enum transport_choice { TRANSPORT_AUTO, TRANSPORT_DIRECT, TRANSPORT_STAGED };
enum eigensolver_choice {
    EIGENSOLVER_AUTO,
    EIGENSOLVER_TWO_STAGE,
    EIGENSOLVER_VENDOR,
    EIGENSOLVER_SPARSE
};
#define PRECONDITIONER_CHOICE(CHOICE, name, word) PRECONDITIONER_##CHOICE,
enum preconditioner_choice { PRECONDITIONER_AUTO, PRECONDITIONER_TABLE(PRECONDITIONER_CHOICE) };
#undef PRECONDITIONER_CHOICE
enum cycle_precision_choice { CYCLE_PRECISION_AUTO, CYCLE_PRECISION_FULL };
enum direct_solver_choice { DIRECT_SOLVER_AUTO, DIRECT_SOLVER_CUDSS, DIRECT_SOLVER_MUMPS };
enum singular_choice { SINGULAR_AUTO, SINGULAR_SOLVE, SINGULAR_INVERT };
enum fallback_choice { FALLBACK_AUTO, FALLBACK_ITERATIVE };
enum krylov_choice {
    KRYLOV_AUTO,
    KRYLOV_CG,
    KRYLOV_FCG,
    KRYLOV_GMRES,
    KRYLOV_FGMRES,
    KRYLOV_BICGSTAB,
    KRYLOV_MINRES
};
enum norm_choice { NORM_AUTO, NORM_UNPRECONDITIONED, NORM_PRECONDITIONED, NORM_NATURAL, NORM_NONE };
enum guess_choice { GUESS_ZERO, GUESS_GIVEN };

/* Numbers are all eight bytes wide, so the struct has no padding. */
typedef int64_t option_choice;
typedef int64_t option_integer;
typedef int64_t option_bytes;
typedef double option_real;
typedef char option_text[1024];

#define OPTION_FIELD(scope, name, kind, ...) option_##kind name;
struct options {
    OPTION_TABLE(OPTION_FIELD)
};
#undef OPTION_FIELD

/* The defaults, overridden by HOIST_OPTIONS and then by `text`, which may be NULL. */
void options_read(struct options *options, const char *text, struct fault *fault);

/* Overrides `options` by the words of `text`. */
void options_parse(struct options *options, const char *text, struct fault *fault);

/* A hash of the options of one scope that all ranks must share. */
uint64_t options_hash(const struct options *options, hoist_option_scope scope);

/* Writes the word for one value of the choice `option`. */
void options_choice_name(const char *option, int64_t choice, char *name, size_t size);

#endif
