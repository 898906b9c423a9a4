/* Usage: notes WORD...
 * Uses the exit report of `hoist run` as the drop-ins do. +NAME is a served call, NAME a small one
 * that is passed on, and NAME:ORDER a large one, which takes a millisecond for each unit of order.
 * `fork` starts a process that exits at once. */
#include "../../src/preload/offload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void record(char *word)
{
    struct run_call call = {word + (*word == '+'), .served = *word == '+'};
    char *const colon = strchr(word, ':');
    if (colon) {
        *colon = '\0';
        call.large = true;
        call.reason = call.served ? NULL : "no reason";
        call.size[0] = call.size[1] = strtol(colon + 1, NULL, 10);
        call.seconds = 1e-3 * (double)call.size[0];
    }
    offload_record(&call);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "fork") != 0)
            record(argv[i]);
        else if (fork() == 0)
            return EXIT_SUCCESS;
        else if (wait(NULL) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
