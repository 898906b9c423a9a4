/* The kernels for edge elements on the host, for one scalar type. */
#include "gpu/host/kernels/launch.h"
#include "gpu/kernels/curl/table.h"

#include "gpu/kernels/curl/bodies.inc"

CURL_KERNELS(DEFINE_EACH, DEFINE_ROWS)

const struct gpu_curl_kernels TABLE(curl) = {CURL_KERNELS(ENTRY, ENTRY)};
