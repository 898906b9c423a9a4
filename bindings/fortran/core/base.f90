! Messages and options: base.h and reason.h.
module hoist_core_base
    use hoist_core_support
    implicit none

    type :: hoist_option
        integer(c_int) :: scope = HOIST_SCOPE_CONTEXT
        character(:), allocatable :: name, values, default_value, help
    end type

contains

    ! The caller works out the length of a function's result. These spare it a link to libhoist.
    pure integer function version_length()
        version_length = int(c_strlen(c_version()))
    end function

    pure integer function status_length(status)
        integer(c_int), intent(in) :: status
        status_length = int(c_strlen(c_status_string(status)))
    end function

    pure integer function reason_length(reason)
        integer(c_int), intent(in) :: reason
        reason_length = int(c_strlen(c_reason_string(reason)))
    end function

    pure integer function message_length()
        message_length = int(c_strlen(c_error_message()))
    end function

    function hoist_version() result(text)
        character(version_length()) :: text
        text = from_pointer(c_version())
    end function

    function hoist_status_string(status) result(text)
        integer(c_int), intent(in) :: status
        character(status_length(status)) :: text
        text = from_pointer(c_status_string(status))
    end function

    function hoist_reason_string(reason) result(text)
        integer(c_int), intent(in) :: reason
        character(reason_length(reason)) :: text
        text = from_pointer(c_reason_string(reason))
    end function

    function hoist_error_message() result(text)
        character(message_length()) :: text
        text = from_pointer(c_error_message())
    end function

    ! Without `reason`, takes back the one that was given.
    subroutine hoist_explain_refusal(reason, status)
        character(*), intent(in), optional :: reason
        integer(c_int), intent(out), optional :: status
        call finish('hoist_explain_refusal', c_explain_refusal(to_c(reason)), status)
    end subroutine

    integer(c_int) function hoist_option_count()
        hoist_option_count = c_option_count()
    end function

    subroutine hoist_option_describe(index, option, status)
        integer(c_int), intent(in) :: index
        type(hoist_option), intent(out) :: option
        integer(c_int), intent(out), optional :: status
        type(c_option) :: c
        integer(c_int) :: code, count
        logical :: fine
        fine = .true.
        count = c_option_count()
        if (index < 1 .or. index > count) &
            call refuse(fine, 'index is #, but must be from 1 to #', int([index, count], i8))
        c%size = c_sizeof(c)
        code = c_option_describe(max(index, 0) - 1, c)
        if (code == HOIST_OK) then
            option%scope = c%scope
            option%name = from_pointer(c%name)
            option%values = from_pointer(c%values)
            option%default_value = from_pointer(c%default_value)
            option%help = from_pointer(c%help)
        end if
        call finish('hoist_option_describe', code, status)
    end subroutine

    subroutine hoist_options_check(options, status)
        character(*), intent(in) :: options
        integer(c_int), intent(out), optional :: status
        call finish('hoist_options_check', c_options_check(to_c(options)), status)
    end subroutine

    subroutine hoist_options_get(name, value, options, status)
        character(*), intent(in) :: name
        integer(i8), intent(out) :: value
        character(*), intent(in), optional :: options
        integer(c_int), intent(out), optional :: status
        value = 0
        call finish('hoist_options_get', c_options_get(to_c(options), to_c(name), value), status)
    end subroutine
end module
