/* An extension module that calls its own LAPACK, whose integers are of the type INTEGER. */
#include <stdbool.h>
#include <stdint.h>

void dgetrf_(const INTEGER *m, const INTEGER *n, double *a, const INTEGER *lda, INTEGER *ipiv,
             INTEGER *info);

/* Whether it factors an identity rightly. A LAPACK of the other width would garble the pivots. */
__attribute__((visibility("default"))) bool factor_identity(void);

bool factor_identity(void)
{
    enum { N = 8 };
    struct {
        INTEGER n[2], info[2], pivots[2 * N];
    } x = {{N, 0}, {-1, -1}, {0}};
    double a[N * N] = {0};
    for (int i = 0; i < N; i++)
        a[i + i * N] = 1;
    dgetrf_(x.n, x.n, a, x.n, x.pivots, x.info);
    return x.info[0] == 0 && x.info[1] == -1 && x.pivots[1] == 2 && x.pivots[N - 1] == N;
}
