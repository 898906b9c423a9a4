/* Usage: notes WORD...
 * Uses the exit report of `hoist run` as the drop-in does. +NAME is a served call and NAME an
 * unserved one; `fork` starts a process that exits at once. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    void *const address = dlsym(RTLD_DEFAULT, "hoist_run_note");
    void (*note)(int served, const char *what);
    if (!address)
        return EXIT_FAILURE;
    memcpy(&note, &address, sizeof note);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "fork") != 0)
            note(*argv[i] == '+', argv[i]);
        else if (fork() == 0)
            return EXIT_SUCCESS;
        else if (wait(NULL) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
