! A user's program, with no MPI.
program user
    use hoist
    implicit none
    double precision :: a(2, 2), values(2)
    a = reshape([2, 1, 1, 2], [2, 2])
    call hoist_heev(HOIST_VALUES_ONLY, a, values)
    print '(a, 2f6.3)', hoist_status_string(HOIST_OK), values
end program
