/* Which calls pay. The cards are those of the mock driver. */
#include "../../src/preload/offload.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

struct test {
    const char *name;
    void (*run)(void);
};

static const char h100[] = "1 132 1980000 9 0 2", l40s[] = "1 142 2520000 8 9 64";

static struct offload_card card_of(const char *attributes)
{
    CHECK(setenv("MOCK_CARD", attributes, 1) == 0);
    return offload_read_card(0);
}

/* On a node that the site has to itself. */
static struct offload_site closed(int ranks, int threads)
{
    struct offload_site site = offload_site(ranks, OFFLOAD_AUTO);
    site.threads = threads;
    site.node_ranks = ranks;
    return site;
}

static struct offload_site opened(int ranks, int threads, const char *card)
{
    struct offload_site site = closed(ranks, threads);
    offload_open(&site, 1, card_of(card));
    return site;
}

static struct offload_cost lu(double n)
{
    return (struct offload_cost){FACTORIZATION_WORK, false, (int64_t)n, 2 * n * n * n / 3,
                                 16 * n * n};
}

static struct offload_cost product(double m, double n, double k)
{
    return (struct offload_cost){PRODUCT_WORK, false, (int64_t)(n < k ? n : k), 2 * m * n * k,
                                 8 * (m * k + k * n + 2 * m * n)};
}

static bool serves(struct offload_site site, struct offload_cost cost)
{
    return !offload_decide(&site, &cost);
}

/* The makers' figures, in GFLOP/s. */
static void rates(void)
{
    static const struct {
        const char *attributes;
        int single_rate, double_rate;
    } cards[] = {{h100, 66900, 66900},
                 {"1 108 1410000 8 0 2", 19500, 19500},
                 {"1 80 1530000 7 0 2", 15700, 7800},
                 {l40s, 91600, 1430}};
    for (int i = 0; i < COUNT(cards); i++) {
        const struct offload_card card = card_of(cards[i].attributes);
        describe("%s", cards[i].attributes);
        AT_MOST(abs(card.single_rate - cards[i].single_rate), cards[i].single_rate / 100.0);
        AT_MOST(abs(card.double_rate - cards[i].double_rate), cards[i].double_rate / 100.0);
    }
    CHECK(card_of("0").double_rate == offload_read_card(-1).double_rate);
}

static void shapes(void)
{
    const struct offload_site site = opened(4, 1, h100);
    const struct offload_cost substitution = {PRODUCT_WORK, false, 40000, 3.2e9, 1.28e10};
    CHECK(serves(site, product(8192, 192, 8192)) && serves(site, lu(1200)));
    CHECK(!serves(site, product(20000, 20000, 8)) && !serves(site, product(64, 64, 64)));
    CHECK(!serves(site, substitution) && !serves(site, (struct offload_cost){0}));
}

static void machines(void)
{
    struct offload_cost cost = product(8192, 8192, 8192);
    CHECK(serves(opened(64, 1, h100), cost) && serves(opened(4, 1, l40s), cost));
    CHECK(!serves(opened(64, 1, l40s), cost) && !serves(opened(4, 16, l40s), cost));
    cost.single = true;
    cost.bytes /= 2;
    CHECK(serves(opened(64, 1, l40s), cost));

    struct offload_site crowded = opened(1, 1, h100);
    CHECK(serves(crowded, lu(2000)));
    crowded.node_ranks = 64;
    CHECK(!serves(crowded, lu(2000)));
}

static void opening(void)
{
    struct offload_site site = closed(16, 1);
    const struct offload_cost small = lu(2400), useless = product(64, 64, 64);
    CHECK(!serves(site, lu(1200)) && !serves(site, small) && serves(site, lu(8192)));
    for (int i = 0; i < 100000; i++)
        CHECK(strcmp(offload_decide(&site, &useless), "faster on the CPU") == 0);
    int passed = 0;
    while (passed < 100 && offload_decide(&site, &small))
        passed++;
    CHECK(passed >= 4 && passed <= 30);
}

static void given_threshold(void)
{
    const struct offload_site site = offload_site(16, 10);
    const struct offload_cost ten = lu(10), thousand = lu(1000);
    CHECK(serves(site, ten) && !serves(site, lu(9)) && !serves(site, product(1e5, 1e5, 9)));
    CHECK(offload_is_large(10, &ten) && !offload_is_large(OFFLOAD_AUTO, &ten));
    CHECK(offload_is_large(OFFLOAD_AUTO, &thousand) && !offload_is_large(0, &ten));
}

static int run(const void *test)
{
    ((const struct test *)test)->run();
    return 0;
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(rates),   TEST(shapes),          TEST(machines),
                                        TEST(opening), TEST(given_threshold), {0}};
    static const struct suite suites[] = {{"decisions", tests}, {0}};
    return run_tests(&(struct runner){suites, NULL, sizeof *tests, run, false},
                     read_selection(argc - 1, argv + 1));
}
