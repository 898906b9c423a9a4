/* Hoist declares cuDSS's interface itself. This holds its constants and structs to NVIDIA's
 * header. */
#include "harness.h"

#ifdef HAVE_CUDSS_HEADER
#include "gpu/cuda/cudss_api.h"

#include <cudss.h>

#define SAME_PLACE(own_type, own, type, member)                                                    \
    CHECK(offsetof(own_type, own) == offsetof(type, member))
#define SAME_MESSAGE(own, name)                                                                    \
    SAME_PLACE(struct dss_layer, device.own, cudssDistributedInterface_t, cudss##name##Device);    \
    SAME_PLACE(struct dss_layer, host.own, cudssDistributedInterface_t, cudss##name##Host)

int main(void)
{
#define SAME_VALUE(name, value) CHECK((int)CUDSS_##name == (value));
    DSS_CONSTANTS(SAME_VALUE)
    CHECK(sizeof(struct dss_allocator) == sizeof(cudssDeviceMemHandler_t));
    SAME_PLACE(struct dss_allocator, allocate, cudssDeviceMemHandler_t, device_alloc);
    SAME_PLACE(struct dss_allocator, release, cudssDeviceMemHandler_t, device_free);
    CHECK(sizeof(struct dss_layer) == sizeof(cudssDistributedInterface_t));
    SAME_MESSAGE(rank, CommRank);
    SAME_MESSAGE(size, CommSize);
    SAME_MESSAGE(send, Send);
    SAME_MESSAGE(receive, Recv);
    SAME_MESSAGE(broadcast, Bcast);
    SAME_MESSAGE(reduce, Reduce);
    SAME_MESSAGE(all_reduce, Allreduce);
    SAME_MESSAGE(scatter, Scatterv);
    SAME_MESSAGE(split, CommSplit);
    SAME_MESSAGE(release, CommFree);
    return 0;
}
#else
int main(void)
{
    skip("it needs CUDA, and cuDSS's header under HOIST_CUDSS_DIR");
}
#endif
