/* A LAPACK with 64-bit integers under the usual names, as far as one routine on diagonal matrices.
 */
#include <stdint.h>

__attribute__((visibility("default"))) void dgetrf_(const int64_t *m, const int64_t *n,
                                                    const double *a, const int64_t *lda,
                                                    int64_t *ipiv, int64_t *info);

void dgetrf_(const int64_t *m, const int64_t *n, const double *a, const int64_t *lda, int64_t *ipiv,
             int64_t *info)
{
    *info = 0;
    for (int64_t i = 0; i < *m && i < *n; i++) {
        ipiv[i] = i + 1;
        if (a[i + i * *lda] == 0 && *info == 0)
            *info = i + 1;
    }
}
