! Usage: test_fortran [OPTIONS [stop]]
! With `stop`, the last rank makes a mistake in a call without a status while the others wait.
program main
    use checks
    use device
    use mpi_f08
    use objects
    use refusals
    use suites_c32, only: run_c32 => run
    use suites_c64, only: run_c64 => run
    use suites_f32, only: run_f32 => run
    use suites_f64, only: run_f64 => run
    implicit none
    character(200) :: options
    integer :: level, status

    suite = 'main'
    call hoist_context_create(MPI_COMM_WORLD, context, status=status)
    call refused(status, 'not initialized')
    call hoist_context_create_serial(context)
    call hoist_context_destroy(context)
    call hoist_context_create_serial(context, 'devices=99', status)
    call failed(status, HOIST_ERROR_OPTION, '99')
    call MPI_Init_thread(MPI_THREAD_MULTIPLE, level)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    world = MPI_COMM_WORLD%MPI_VAL
    if (command_argument_count() == 2) then
        print '(a)', 'before the mistake'
        if (rank == ranks - 1) call hoist_options_check('rtoll%s=1')
        call MPI_Barrier(MPI_COMM_WORLD)
        print '(a)', 'after the mistake'
    end if

    call hoist_context_create(MPI_COMM_NULL, context, status=status)
    call refused(status, 'MPI_COMM_NULL')
    call get_command_argument(1, options)
    call hoist_context_create(MPI_COMM_WORLD, context, options)
    call run_f32()
    call run_f64()
    call run_c32()
    call run_c64()
    call test_objects()
    call test_refusals()
    call test_device()
    call hoist_context_destroy(context)
    call MPI_Finalize()
end program
