#include <hoist/drivers.h>
#include <math.h>
#include <stdio.h>

int main(void)
{
    const int n = 2;
    double a[] = {2, 1, 1, 3}, b[] = {4, 7};
#include "drivers_1.snippet"
    return !(info == 0 && fabs(b[0] - 1) + fabs(b[1] - 2) < 1e-14);
}
