/* Every option, once. This list makes `struct options`, the parser and the descriptions.
 *
 * X(scope, name, kind, values, default, minimum, maximum, help); the bounds apply to numbers, but a
 * size may always be 0. A choice is stored as its position in `values`, which the enums in
 * options.h follow. A number whose default is "auto" is stored as NaN until it is given, and such
 * an integer as -1. */
#ifndef HOIST_CORE_OPTION_TABLE_H
#define HOIST_CORE_OPTION_TABLE_H

// clang-format off
/* The preconditioners that users can name: X(CHOICE, name, word). A line makes the value `word` of the
 * option, PRECONDITIONER_CHOICE, and the entry for the struct precond_type `name`_preconditioner. */
#define PRECONDITIONER_TABLE(X) \
    X(NONE, none, "none") \
    X(JACOBI, jacobi, "jacobi") \
    X(L1_JACOBI, l1_jacobi, "l1-jacobi") \
    X(CHEBYSHEV, chebyshev, "chebyshev") \
    X(ILU, ilu, "ilu") \
    X(AMG, amg, "amg") \
    X(INVERSE, inverse, "inverse") \
    X(NATURAL_ILU, natural_ilu, "natural-ilu") \
    X(DIRECT, direct, "direct") \
    X(SADDLE, saddle, "saddle") \
    X(AMS, ams, "ams")

#define PRECONDITIONER_WORD(CHOICE, name, word) "|" word

#define OPTION_TABLE(X) \
    X(CONTEXT, backend, choice, "auto|cuda|host", "auto", 0, 0, \
      "Where the work runs; auto takes the GPUs if every node has one, else the host") \
    X(CONTEXT, devices, text, "<list>", "all", 0, 0, \
      "The devices to use: indices or UUIDs, separated by commas") \
    X(CONTEXT, team_size, integer, "<integer>", "0", 0, 1e6, \
      "Ranks per owner; 0 makes one team per GPU, or one per rank on the host") \
    X(CONTEXT, transport, choice, "auto|direct|staged", "auto", 0, 0, \
      "Between owners: device pointers into a CUDA-aware MPI, or staging in pinned memory") \
    X(CONTEXT, memory_limit, bytes, "<bytes>", "0", 0, 9e18, \
      "The most device memory that an owner may hold, such as 512M or 8G; 0 sets no limit") \
    X(CONTEXT, chip_limit, bytes, "<bytes>", "0", 48 << 10, 9e18, \
      "The most shared memory for a block of threads, from 48K up; 0 takes what the card has") \
    X(CONTEXT, block, integer, "<integer>", "0", 0, 8192, \
      "The order of the blocks that dense routines work in; 0 lets each routine pick") \
    X(CONTEXT, eigensolver, choice, "auto|two-stage|vendor|sparse", "auto", 0, 0, \
      "Hoist's dense one, cuSOLVER's or LAPACK's, or shift-and-invert wherever that can serve") \
    X(CONTEXT, check, integer, "0|1", "0", 0, 1, \
      "Fill fresh memory with NaN and allocate blocks singly; on the host, imitate four devices") \
    X(CONTEXT, log, integer, "0|1", "0", 0, 1, \
      "Print one line on standard error for each solve or drop-in call") \
    X(CONTEXT, offload_min, integer, "<integer>", "auto", 0, 9.3e18, \
      "The least order that a drop-in or --take serves; auto serves what pays, and 0 takes all") \
    X(PRECONDITIONER, preconditioner, choice, \
      "auto" PRECONDITIONER_TABLE(PRECONDITIONER_WORD), "auto", 0, 0, \
      "The preconditioner; auto picks it from the matrix") \
    X(PRECONDITIONER, degree, integer, "<integer>", "0", 0, 100, \
      "Steps of chebyshev or of the multigrid smoother; 0 means 4 and 2, or more for flows and some solids") \
    X(PRECONDITIONER, strength, real, "<number>", "auto", 0, 1, \
      "Multigrid ignores couplings below this share of the largest nearby; auto chooses row by row, from 0.25 up, or from 0.15 with blocks") \
    X(PRECONDITIONER, coarse_size, integer, "<integer>", "400", 1, 4096, \
      "The order at or below which a matrix or multigrid level is inverted densely") \
    X(PRECONDITIONER, cycle_precision, choice, "auto|full", "auto", 0, 0, \
      "Whether multigrid may round a double-precision matrix and its levels to single") \
    X(PRECONDITIONER, direct_solver, choice, "auto|cudss|mumps", "auto", 0, 0, \
      "The library that factors a sparse matrix; auto takes cuDSS on a GPU, and MUMPS after it") \
    X(PRECONDITIONER, singular, choice, "auto|solve|invert", "auto", 0, 0, \
      "With a singular matrix: fail if there is no solution, return a bounded x, or let x grow") \
    X(PRECONDITIONER, repeatable, integer, "0|1", "0", 0, 1, \
      "Make cuDSS give the same bits each time, on one device; solves take about 7 times as long") \
    X(SOLVER, krylov, choice, "auto|cg|fcg|gmres|fgmres|bicgstab|minres", "auto", 0, 0, \
      "The Krylov method; auto picks it from the matrix and the preconditioner") \
    X(SOLVER, restart, integer, "<integer>", "30", 1, 1000, \
      "Iterations between restarts of gmres and fgmres") \
    X(SOLVER, rtol, real, "<number>", "1e-8", 0, 1, \
      "Converged when the residual norm is at most this times the right-hand side's") \
    X(SOLVER, atol, real, "<number>", "0", 0, INFINITY, \
      "Converged when the residual norm is at most this") \
    X(SOLVER, dtol, real, "<number>", "1e8", 0, INFINITY, \
      "Diverged when the residual norm has grown by this factor") \
    X(SOLVER, max_iterations, integer, "<integer>", "10000", 0, 9.3e18, \
      "The most iterations of one solve") \
    X(SOLVER, patience, integer, "<integer>", "0", 0, 9.3e18, \
      "Give up once the rate so far would need more iterations than this; 0 never does") \
    X(SOLVER, fallback, choice, "auto|iterative", "auto", 0, 0, \
      "Whether a solve that is getting nowhere may turn to a sparse factorization") \
    X(SOLVER, norm, choice, "auto|unpreconditioned|preconditioned|natural|none", "auto", 0, 0, \
      "The norm to test; auto confirms with the recomputed residual, the others decide alone") \
    X(SOLVER, guess, choice, "zero|given", "zero", 0, 0, \
      "Start from zero, or from the x that is passed in")
// clang-format on

#endif
