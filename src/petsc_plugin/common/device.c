/* Gets and restores PETSc's arrays on the host or on its CUDA device. Without CUDA in PETSc, all
 * lie on the host. */
#include "common/device.h"

#include "common/contexts.h"

#include <string.h>

#if defined(PETSC_HAVE_CUDA)
#include <petscdevice.h>
#endif

PetscErrorCode device_in_use(int *index)
{
    PetscFunctionBegin;
    *index = -1;
#if defined(PETSC_HAVE_CUDA)
    if (PetscDeviceInitialized(PETSC_DEVICE_CUDA)) {
        PetscDeviceContext stream;
        PetscDevice device;
        PetscInt id;
        PetscCall(PetscDeviceContextGetCurrentContext(&stream));
        PetscCall(PetscDeviceContextGetDevice(stream, &device));
        PetscCall(PetscDeviceGetDeviceId(device, &id));
        *index = (int)id;
    }
#endif
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Below, this follows the request for an array, which may itself put a copy on the stream. */
PetscErrorCode await_petsc(void)
{
    PetscFunctionBegin;
#if defined(PETSC_HAVE_CUDA)
    PetscDeviceContext stream;
    PetscCall(PetscDeviceContextGetCurrentContext(&stream));
    PetscCall(PetscDeviceContextSynchronize(stream));
#endif
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The host back end cannot read a GPU's memory. */
static PetscErrorCode choose_memory(MPI_Comm comm, bool on_device, hoist_memory *memory)
{
    hoist_binding binding = {.size = sizeof binding};
    hoist_context *context;

    PetscFunctionBegin;
    *memory = HOIST_HOST;
    if (!on_device)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(context_of(comm, &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &binding)));
    if (strcmp(binding.backend, "cuda") == 0)
        *memory = HOIST_DEVICE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_of_vectors(MPI_Comm comm, PetscInt count, const Vec *vectors,
                                 hoist_memory *memory)
{
    bool on_device = count > 0;

    PetscFunctionBegin;
    for (PetscInt i = 0; i < count && on_device; i++) {
        PetscBool cuda, bound;
        PetscCall(
            PetscObjectTypeCompareAny((PetscObject)vectors[i], &cuda, VECSEQCUDA, VECMPICUDA, ""));
        PetscCall(VecBoundToCPU(vectors[i], &bound));
        on_device = cuda && !bound;
    }
    PetscCall(choose_memory(comm, on_device, memory));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode memory_of_matrix(MPI_Comm comm, Mat matrix, hoist_memory *memory)
{
    PetscBool sparse, dense, bound;

    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, MATSEQAIJCUSPARSE, &sparse));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &dense, MATSEQDENSECUDA,
                                        MATMPIDENSECUDA, ""));
    PetscCall(MatBoundToCPU(matrix, &bound));
    PetscCall(
        choose_memory(comm, (sparse || (dense && LENDS_DENSE_DEVICE_ARRAYS)) && !bound, memory));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode owns_petsc_device(MPI_Comm comm, bool *owns)
{
    hoist_binding binding = {.size = sizeof binding};
    hoist_context *context;
    int rank, device;

    PetscFunctionBegin;
    PetscCall(context_of(comm, &context));
    PetscCall(check_status(PETSC_COMM_SELF, hoist_context_get_binding(context, &binding)));
    PetscCallMPI(MPI_Comm_rank(comm, &rank));
    PetscCall(device_in_use(&device));
    *owns = binding.owner == rank && binding.device == device;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_begin_read(Vec vector, hoist_memory memory, const PetscScalar **values)
{
    PetscFunctionBegin;
    if (memory == HOIST_HOST) {
        PetscCall(VecGetArrayRead(vector, values));
    } else {
        PetscCall(VecGetArrayReadAndMemType(vector, values, NULL));
        PetscCall(await_petsc());
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_end_read(Vec vector, hoist_memory memory, const PetscScalar **values)
{
    return memory == HOIST_HOST ? VecRestoreArrayRead(vector, values)
                                : VecRestoreArrayReadAndMemType(vector, values);
}

PetscErrorCode vector_begin_write(Vec vector, hoist_memory memory, enum old_values old,
                                  PetscScalar **values)
{
    PetscFunctionBegin;
    if (memory == HOIST_HOST) {
        PetscCall(old == KEEP_OLD ? VecGetArray(vector, values) : VecGetArrayWrite(vector, values));
    } else {
        PetscCall(old == KEEP_OLD ? VecGetArrayAndMemType(vector, values, NULL)
                                  : VecGetArrayWriteAndMemType(vector, values, NULL));
        PetscCall(await_petsc());
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecRestoreArrayWriteAndMemType leaves the state alone, and with it the cached norms. */
PetscErrorCode vector_end_write(Vec vector, hoist_memory memory, enum old_values old,
                                PetscScalar **values)
{
    if (memory == HOIST_DEVICE)
        return VecRestoreArrayAndMemType(vector, values);
    return old == KEEP_OLD ? VecRestoreArray(vector, values) : VecRestoreArrayWrite(vector, values);
}

PetscErrorCode dense_begin_read(Mat matrix, hoist_memory memory, const PetscScalar **values)
{
    PetscFunctionBegin;
    if (memory == HOIST_HOST) {
        PetscCall(MatDenseGetArrayRead(matrix, values));
    } else {
        PetscCall(MatDenseGetArrayReadAndMemType(matrix, values, NULL));
        PetscCall(await_petsc());
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_end_read(Mat matrix, hoist_memory memory, const PetscScalar **values)
{
    return memory == HOIST_HOST ? MatDenseRestoreArrayRead(matrix, values)
                                : MatDenseRestoreArrayReadAndMemType(matrix, values);
}

PetscErrorCode dense_begin_write(Mat matrix, hoist_memory memory, PetscScalar **values)
{
    PetscFunctionBegin;
    if (memory == HOIST_HOST) {
        PetscCall(MatDenseGetArray(matrix, values));
    } else {
        PetscCall(MatDenseGetArrayAndMemType(matrix, values, NULL));
        PetscCall(await_petsc());
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dense_end_write(Mat matrix, hoist_memory memory, PetscScalar **values)
{
    return memory == HOIST_HOST ? MatDenseRestoreArray(matrix, values)
                                : MatDenseRestoreArrayAndMemType(matrix, values);
}

PetscErrorCode columns_begin(Mat in, Mat out, struct column_arrays *arrays)
{
    PetscInt in_leading, out_leading;

    PetscFunctionBegin;
    PetscCall(MatDenseGetLDA(in, &in_leading));
    PetscCall(MatDenseGetLDA(out, &out_leading));
    *arrays = (struct column_arrays){.in_leading = in_leading, .out_leading = out_leading};
    PetscCall(memory_of_matrix(comm_of(in), in, &arrays->memory));
    if (arrays->memory == HOIST_DEVICE)
        PetscCall(memory_of_matrix(comm_of(in), out, &arrays->memory));
    PetscCall(dense_begin_read(in, arrays->memory, &arrays->in));
    PetscCall(dense_begin_write(out, arrays->memory, &arrays->out));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode columns_end(Mat in, Mat out, struct column_arrays *arrays)
{
    PetscFunctionBegin;
    PetscCall(dense_end_write(out, arrays->memory, &arrays->out));
    PetscCall(dense_end_read(in, arrays->memory, &arrays->in));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_device_arrays(Mat matrix, const PetscInt **columns,
                                    const PetscScalar **values)
{
    PetscScalar *array;

    PetscFunctionBegin;
    *columns = NULL;
    PetscCall(MatSeqAIJGetCSRAndMemType(
        matrix, NULL, PetscDefined(USE_64BIT_INDICES) ? NULL : columns, &array, NULL));
    *values = array;
    PetscCall(await_petsc());
    PetscFunctionReturn(PETSC_SUCCESS);
}
