/* Maps the ranks' affinity masks, and the devices' local CPUs in sysfs, to NUMA nodes. */
#include "dist/team/locality.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <hwloc/linux.h>
#include <stdio.h>

/* The NUMA nodes of some CPUs, or all nodes if that is not known. */
static uint64_t numa_nodes_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    uint64_t set = 0;
    hwloc_obj_t numa = NULL;
    while ((numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa)))
        if (hwloc_bitmap_intersects(numa->cpuset, cpus))
            set |= (uint64_t)1 << numa->logical_index % 64;
    return set ? set : UINT64_MAX;
}

void find_numa_nodes(const cpu_set_t *const *ranks_cpus, struct node_rank *ranks, int rank_count,
                     const struct gpu_device *const *devices, uint64_t *device_numa_nodes,
                     int device_count)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_topology_load(topology) == 0) {
        for (int i = 0; i < rank_count; i++) {
            hwloc_cpuset_from_glibc_sched_affinity(topology, cpus, ranks_cpus[i],
                                                   sizeof(cpu_set_t));
            ranks[i].numa_nodes = numa_nodes_of(topology, cpus);
        }
        for (int d = 0; d < device_count; d++) {
            char path[96];
            snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpus", devices[d]->pci);
            if (hwloc_linux_read_path_as_cpumask(path, cpus) != 0)
                hwloc_bitmap_zero(cpus);
            device_numa_nodes[d] = numa_nodes_of(topology, cpus);
        }
    }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}
