// The kernels for edge elements on a GPU, for one scalar type.
#include "gpu/cuda/device/reduction.cuh"
#include "gpu/kernels/curl/table.h"

namespace
{

#include "gpu/kernels/curl/bodies.inc"

CURL_KERNELS(DEFINE_EACH, DEFINE_ROWS)

} // namespace

const gpu_curl_kernels TABLE(curl) = {CURL_KERNELS(ENTRY, ENTRY)};
