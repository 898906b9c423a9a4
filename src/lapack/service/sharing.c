/* Seats and turns are record locks on single bytes of one empty file. The system releases them when
 * a process ends in any way, and a forked child does not inherit them. Without the file, every
 * process goes ahead. */
#include "sharing.h"

#include "../../launcher/launcher.h"
#include "../../preload/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A CUDA context with its libraries and an idle pool takes up to half of this. */
static const int64_t seat_bytes = (int64_t)2 << 30;

/* Each card has a run of bytes in the file: first its turn, and then its seats. */
enum { CARD_BYTES = 1 << 12 };

/* It stays open, since closing it would release the locks. */
static int lock_file(void)
{
    static int file = -1;
    char name[48];
    struct stat status;
    if (file >= 0)
        return file;
    snprintf(name, sizeof name, "/dev/shm/hoist-%lu.lock", (unsigned long)geteuid());
    file = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 && (fstat(file, &status) != 0 || status.st_uid != geteuid())) {
        close(file);
        file = -1;
    }
    return file;
}

static struct flock lock_at(const char *card, size_t length, int64_t byte)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)card[i]) * 16777619U;
    return (struct flock){.l_type = F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)hash * CARD_BYTES + byte,
                          .l_len = 1};
}

/* False only if another process holds it. */
static bool try_lock(struct flock lock)
{
    return fcntl(lock_file(), F_SETLK, &lock) == 0 || (errno != EACCES && errno != EAGAIN);
}

/* A job whose ranks would not all get a seat takes none, so that they all round alike. */
const char *take_seat(void)
{
    const struct launch launch = read_launcher();
    struct driver driver;
    const int cards = driver_start(&driver);
    const int index = launch.rank < launch.size ? launch.rank * cards / launch.size : 0;
    char uuid[UUID_BYTES];
    size_t memory;
    int card;
    if (cards == 0 || driver.get_device(&card, index) || driver.get_uuid(uuid, card) ||
        driver.get_total_memory(&memory, card))
        return NULL;
    const int64_t seats = 1 + (int64_t)memory / seat_bytes;
    if (launch.size > seats * cards)
        return "the node has more ranks than can open its GPUs";
    for (int64_t seat = 1; seat <= seats && seat < CARD_BYTES; seat++)
        if (try_lock(lock_at(uuid, sizeof uuid, seat)))
            return NULL;
    return "too many other processes have opened the GPU";
}

/* By a signal or a debugger, and so perhaps for good. */
static bool holder_is_stopped(struct flock lock)
{
    char name[32], line[128] = "";
    if (fcntl(lock_file(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return false;
    snprintf(name, sizeof name, "/proc/%ld/stat", (long)lock.l_pid);
    FILE *const file = fopen(name, "re");
    if (!file)
        return false;
    const char *const end_of_name = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return end_of_name &&
           (strncmp(end_of_name, ") T", 3) == 0 || strncmp(end_of_name, ") t", 3) == 0);
}

void await_turn(const char *card)
{
    const struct timespec pause = {.tv_nsec = 500000};
    const struct flock lock = lock_at(card, strlen(card), 0);
    while (!try_lock(lock) && !holder_is_stopped(lock))
        nanosleep(&pause, NULL);
}

void end_turn(const char *card)
{
    struct flock lock = lock_at(card, strlen(card), 0);
    lock.l_type = F_UNLCK;
    fcntl(lock_file(), F_SETLK, &lock);
}
