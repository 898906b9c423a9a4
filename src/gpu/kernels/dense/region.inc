/* The map of region.h from local to global indices. */

BODY int64_t global_index(struct index_map p, int64_t local)
{
    if (p.period == 0)
        return local + p.shift;
    return (local + p.first) / p.block * p.period + (local + p.first) % p.block + p.shift;
}
