/* The map of region.h from local to global indices. */

BODY int64_t placed(struct placing p, int64_t local)
{
    if (p.period == 0)
        return local + p.shift;
    return (local + p.first) / p.block * p.period + (local + p.first) % p.block + p.shift;
}
