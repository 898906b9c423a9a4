/* test_ordering [SUITE_OR_TEST...] */
#include "harness.h"

#include <mpi.h>

extern const struct plain_test dissection_tests[], matching_tests[], cores_tests[];

int main(int count, char **arguments)
{
    static const struct suite suites[] = {{"dissection", dissection_tests},
                                          {"matching", matching_tests},
                                          {"cores", cores_tests},
                                          {0}};
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    run_plain_tests(suites, read_selection(count - 1, arguments + 1));
    MPI_Finalize();
    return 0;
}
