! The callbacks whose arguments have no scalar type. The caller extends an abstract type with its
! own data. C gets the address of a link inside that object, which points back at all of it.
module hoist_core_callbacks
    use hoist_core_context
    implicit none

    type :: link
        class(*), pointer :: object => null()
    end type

    type, abstract :: hoist_progress
        type(link), private :: link
    contains
        procedure(report_interface), deferred :: report
    end type

    type, abstract :: hoist_chooser
        type(link), private :: link
    contains
        procedure(choose_interface), deferred :: choose
    end type

    type, abstract :: hoist_monitor
        type(link), private :: link
    contains
        procedure(observe_interface), deferred :: observe
    end type

    abstract interface
        subroutine report_interface(self, done)
            import
            class(hoist_progress), intent(inout) :: self
            real(c_double), intent(in) :: done
        end subroutine
        subroutine choose_interface(self, values, wanted)
            import
            class(hoist_chooser), intent(inout) :: self
            real(c_double), intent(in) :: values(:)
            logical, intent(out) :: wanted(:)
        end subroutine
        subroutine observe_interface(self, iteration, norm, reason, status)
            import
            class(hoist_monitor), intent(inout) :: self
            integer(c_int), intent(in) :: iteration
            real(c_double), intent(in) :: norm
            integer(c_int), intent(inout) :: reason, status
        end subroutine
    end interface

contains

    subroutine hoist_context_set_progress(context, progress, status)
        type(hoist_context), intent(in) :: context
        class(hoist_progress), intent(in), pointer, optional :: progress
        integer(c_int), intent(out), optional :: status
        type(c_funptr) :: relay
        type(c_ptr) :: user
        relay = c_null_funptr
        user = c_null_ptr
        if (present(progress)) then
            if (associated(progress)) then
                progress%link%object => progress
                relay = c_funloc(relay_progress)
                user = c_loc(progress%link)
            end if
        end if
        call finish('hoist_context_set_progress', &
                    c_context_set_progress(context%handle, relay, user), status)
    end subroutine

    subroutine attach_chooser(chooser, request)
        class(hoist_chooser), intent(inout), target :: chooser
        type(c_eigen_request), intent(inout) :: request
        chooser%link%object => chooser
        request%subset = HOIST_BY_CHOICE
        request%choose = c_funloc(relay_chooser)
        request%user = c_loc(chooser%link)
    end subroutine

    subroutine attach_monitor(monitor, relay, user)
        class(hoist_monitor), intent(in), pointer :: monitor
        type(c_funptr), intent(inout) :: relay
        type(c_ptr), intent(inout) :: user
        if (.not. associated(monitor)) return
        monitor%link%object => monitor
        relay = c_funloc(relay_monitor)
        user = c_loc(monitor%link)
    end subroutine

    subroutine relay_progress(user, done) bind(c, name='')
        type(c_ptr), value, intent(in), target :: user
        real(c_double), value, intent(in) :: done
        type(link), pointer :: back
        call c_f_pointer(user, back)
        select type (progress => back%object)
        class is (hoist_progress)
            call progress%report(done)
        end select
    end subroutine

    subroutine relay_chooser(user, n, values, wanted) bind(c, name='')
        type(c_ptr), value, intent(in), target :: user
        integer(i8), value, intent(in) :: n
        real(c_double), intent(in) :: values(n)
        integer(c_signed_char), intent(inout) :: wanted(n)
        type(link), pointer :: back
        logical, allocatable :: marks(:)
        allocate (marks(n), source=.false.)
        call c_f_pointer(user, back)
        select type (chooser => back%object)
        class is (hoist_chooser)
            call chooser%choose(values, marks)
        end select
        where (marks) wanted = 1
    end subroutine

    recursive function relay_monitor(user, iteration, norm, reason) result(status) bind(c, name='')
        type(c_ptr), value, intent(in), target :: user
        integer(i8), value, intent(in) :: iteration
        real(c_double), value, intent(in) :: norm
        integer(c_int), intent(inout) :: reason
        integer(c_int) :: status
        type(link), pointer :: back
        status = 0
        call c_f_pointer(user, back)
        select type (monitor => back%object)
        class is (hoist_monitor)
            call monitor%observe(int(min(iteration, int(huge(status), i8)), c_int), norm, reason, &
                                 status)
        end select
    end function
end module
