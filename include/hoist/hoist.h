/* Hoist: linear solves on the GPUs of an MPI program. This header includes the whole API. */
#ifndef HOIST_HOIST_H
#define HOIST_HOIST_H

#include <hoist/base.h>
#include <hoist/batch.h>
#include <hoist/context.h>
#include <hoist/dense.h>
#include <hoist/direct.h>
#include <hoist/drivers.h>
#include <hoist/eigen.h>
#include <hoist/factor.h>
#include <hoist/halo.h>
#include <hoist/matrix.h>
#include <hoist/modes.h>
#include <hoist/preconditioner.h>
#include <hoist/queue.h>
#include <hoist/solver.h>
#include <hoist/svd.h>
#include <hoist/task.h>
#include <hoist/transports.h>

#endif
