! The lowest modes of a vibrating string, from linear finite elements: K x = lambda M x. Each rank
! assembles its own rows. The exact eigenvalues are known, and tend to (k pi)^2.
program string_modes
    use, intrinsic :: iso_fortran_env, only: real64
    use hoist
    use mpi_f08
    implicit none
    integer, parameter :: n = 200, modes = 4
    real(real64), parameter :: h = 1.0_real64/(n + 1), pi = acos(-1.0_real64)
    ! Hoist keeps these arrays, so they need the target attribute.
    real(real64), allocatable, target :: stiffness(:, :), mass(:, :), shapes(:, :)
    real(real64) :: values(n), exact(modes)
    type(hoist_context) :: context
    type(hoist_layout) :: layout
    type(hoist_dense) :: k, m, z
    type(hoist_eigen_result) :: result
    integer :: rank, ranks, first, last, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    first = rank*n/ranks + 1
    last = (rank + 1)*n/ranks

    ! Only the lower triangles are read.
    allocate (stiffness(first:last, n), mass(first:last, n), shapes(first:last, modes))
    stiffness = 0
    mass = 0
    do i = first, last
        stiffness(i, i) = 2/h
        mass(i, i) = 4*h/6
        if (i > 1) stiffness(i, i - 1) = -1/h
        if (i > 1) mass(i, i - 1) = h/6
    end do

    ! No call takes a status, so an error would print its cause and stop the job.
    call hoist_context_create(MPI_COMM_WORLD, context)
    layout = hoist_layout(kind=HOIST_ROW_SLABS, rows=n, columns=n, slab=last - first + 1)
    call hoist_dense_wrap(context, layout, stiffness, k)
    call hoist_dense_wrap(context, layout, mass, m)
    layout%columns = modes
    call hoist_dense_wrap(context, layout, shapes, z)
    call hoist_eigh(k, values, result, b=m, z=z, &
                    request=hoist_eigen_request(subset=HOIST_BY_INDEX, first=1, count=modes))
    call hoist_dense_destroy(z)
    call hoist_dense_destroy(m)
    call hoist_dense_destroy(k)
    call hoist_context_destroy(context)
    call MPI_Finalize()

    if (result%info /= 0) error stop 'the mass matrix is not positive definite'
    exact = [(6/h**2*(1 - cos(i*pi*h))/(2 + cos(i*pi*h)), i = 1, modes)]
    if (rank == 0) print '(a, i0, a, f14.9, a, f14.9)', &
        ('mode ', i, ': ', values(i), ', exact ', exact(i), i = 1, modes)
    if (.not. all(abs(values(:modes) - exact) < 1e-8_real64*exact)) error stop 'wrong values'
    ! The lowest mode is a sine, scaled so that x' M x = 1.
    if (.not. all(abs(abs(shapes(:, 1)) - sqrt(6/(2 + cos(pi*h)))* &
                      [(sin(i*pi*h), i = first, last)]) < 1e-8_real64)) error stop 'wrong shape'
end program
