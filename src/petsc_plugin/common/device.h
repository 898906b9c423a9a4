/* PETSc's CUDA device, and the arrays of vectors and matrices that lie on it.
 *
 * A device array is handed to Hoist once PETSc's stream has finished its work, and Hoist has
 * finished its own when a call returns. Nothing here starts PETSc's device, and nothing
 * communicates once the context is open. */
#ifndef HOIST_PETSC_PLUGIN_COMMON_DEVICE_H
#define HOIST_PETSC_PLUGIN_COMMON_DEVICE_H

#include "common/plugin.h"

/* The CUDA index of PETSc's device, or -1 if this rank has not started one. */
PetscErrorCode device_in_use(int *index);

/* Waits for PETSc's current stream. Call it only once PETSc has started its device. */
PetscErrorCode await_petsc(void);

/* Where the context of `comm` should take the arrays: HOIST_DEVICE if they are of PETSc's CUDA
 * types and not bound to the CPU, and the context runs on CUDA. */
PetscErrorCode memory_of_vectors(MPI_Comm comm, PetscInt count, const Vec *vectors,
                                 hoist_memory *memory);
PetscErrorCode memory_of_matrix(MPI_Comm comm, Mat matrix, hoist_memory *memory)
    SHARED(memory_of_matrix);

/* Whether this rank is an owner on PETSc's device, so that its queues can use PETSc's arrays. */
PetscErrorCode owns_petsc_device(MPI_Comm comm, bool *owns);

PetscErrorCode vector_begin_read(Vec vector, hoist_memory memory, const PetscScalar **values);
PetscErrorCode vector_end_read(Vec vector, hoist_memory memory, const PetscScalar **values);

enum old_values { KEEP_OLD, DISCARD_OLD };

PetscErrorCode vector_begin_write(Vec vector, hoist_memory memory, enum old_values old,
                                  PetscScalar **values);
PetscErrorCode vector_end_write(Vec vector, hoist_memory memory, enum old_values old,
                                PetscScalar **values);

PetscErrorCode dense_begin_read(Mat matrix, hoist_memory memory, const PetscScalar **values);
PetscErrorCode dense_end_read(Mat matrix, hoist_memory memory, const PetscScalar **values);

/* The old values are kept. */
PetscErrorCode dense_begin_write(Mat matrix, hoist_memory memory, PetscScalar **values)
    SHARED(dense_begin_write);
PetscErrorCode dense_end_write(Mat matrix, hoist_memory memory, PetscScalar **values)
    SHARED(dense_end_write);

/* The arrays of a dense input and a dense output, in one memory. The old output is kept. */
struct column_arrays {
    hoist_memory memory;
    const PetscScalar *in;
    PetscScalar *out;
    int64_t in_leading, out_leading;
};
PetscErrorCode columns_begin(Mat in, Mat out, struct column_arrays *arrays);
PetscErrorCode columns_end(Mat in, Mat out, struct column_arrays *arrays);

/* The device's arrays of a sequential AIJ matrix that has entries, valid until it changes.
 * *columns is NULL if the device's are not as wide as a PetscInt. */
PetscErrorCode sparse_device_arrays(Mat matrix, const PetscInt **columns,
                                    const PetscScalar **values);

#endif
