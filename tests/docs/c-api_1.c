#include <hoist/hoist.h>
#include <math.h>
#include <stdio.h>

int main(void)
{
    const int32_t rows = 2, row_starts[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
    const double values[] = {2, 1, 1, 3}, b[] = {4, 7};
    double x[2] = {0};
    MPI_Init(NULL, NULL);
#include "c-api_1.snippet"
    MPI_Finalize();
    return !(result.reason > 0 && fabs(x[0] - 1) + fabs(x[1] - 2) < 1e-9);
}
