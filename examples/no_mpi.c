/* Fits a polynomial by least squares, in a program that knows nothing of MPI. Run it as it is, or
 * under mpirun to use several GPUs. */
#include <hoist/drivers.h>
#include <math.h>
#include <stdio.h>

enum { POINTS = 400, TERMS = 12 };

int main(void)
{
    static double a[TERMS][POINTS], b[POINTS];
    for (int i = 0; i < POINTS; i++) {
        const double x = -1 + 2.0 * i / (POINTS - 1);
        b[i] = exp(x);
        for (int j = 0; j < TERMS; j++)
            a[j][i] = pow(x, j);
    }
    int64_t info;
    if (hoist_gels(HOIST_F64, HOIST_NO_TRANSPOSE, POINTS, TERMS, 1, a, POINTS, b, POINTS, &info)) {
        fprintf(stderr, "%s\n", hoist_error_message());
        return 1;
    }
    double fit = 0;
    for (int j = TERMS - 1; j >= 0; j--)
        fit = fit * 0.3 + b[j];
    printf("the fit at 0.3 is %.10f, and exp(0.3) is %.10f\n", fit, exp(0.3));
    return info == 0 && fabs(fit - exp(0.3)) < 1e-10 ? 0 : 1;
}
