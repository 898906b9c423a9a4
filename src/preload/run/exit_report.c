/* Says at exit what became of the program's calls: in a table under --report, and unasked in one
 * line if Hoist served none, or if large ones went past it.
 *
 * Every process that the program starts inherits this library, and each keeps its own records. A
 * process reports only if it has seen a call, or if it is the one that `hoist run` executed and has
 * started no other, which might have done the work. Of a job's ranks only the first reports. */
#include "../../launcher/launcher.h"
#include "records.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMES = 16, SIZE_BYTES = 72 };

static atomic_bool covers_all_ranks;
static pid_t loading_process; /* a forked child inherits the records, but has another pid */

void hoist_run_speak_for_all(void)
{
    covers_all_ranks = true;
}

static bool has_had_children(void)
{
    struct rusage ended;
    siginfo_t child;
    return getrusage(RUSAGE_CHILDREN, &ended) != 0 || ended.ru_minflt > 0 || ended.ru_maxrss > 0 ||
           ended.ru_utime.tv_usec > 0 || ended.ru_stime.tv_usec > 0 ||
           waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_the_whole_run(void)
{
    const char *const first = getenv(RUN_PROCESS_VARIABLE);
    return first && strtol(first, NULL, 10) == getpid() && !has_had_children();
}

static void format_size(const struct record *row, char text[SIZE_BYTES])
{
    int used = snprintf(text, SIZE_BYTES, "%" PRId64, row->size[0]);
    for (int i = 1; i < 3 && row->size[i] > 0; i++)
        used += snprintf(text + used, (size_t)(SIZE_BYTES - used), "x%" PRId64, row->size[i]);
}

/* The longest first, and else in the order of their first calls. */
static void sort_by_time(struct records records, const struct record *sorted[MOST_RECORDS])
{
    for (int i = 0; i < records.count; i++) {
        int place = i;
        for (; place > 0 && sorted[place - 1]->seconds < records.rows[i].seconds; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = &records.rows[i];
    }
}

static void print_table(FILE *out, struct records records, const char *where)
{
    const struct record *sorted[MOST_RECORDS];
    int width = (int)strlen("routine");
    sort_by_time(records, sorted);
    for (int i = 0; i < records.count; i++)
        if ((int)strlen(sorted[i]->routine) > width)
            width = (int)strlen(sorted[i]->routine);
    fprintf(out, "hoist: the calls of %s%s\nhoist: %-*s %9s %18s %10s  outcome\n",
            program_invocation_short_name, where, width, "routine", "calls", "largest", "seconds");
    for (int i = 0; i < records.count; i++) {
        const struct record *const row = sorted[i];
        char size[SIZE_BYTES] = "-", seconds[SIZE_BYTES] = "-";
        if (row->size[0] > 0 || row->seconds > 0) {
            format_size(row, size);
            snprintf(seconds, sizeof seconds, "%.3f", row->seconds);
        }
        fprintf(out, "hoist: %-*s %9" PRId64 " %18s %10s  %s%s%s\n", width, row->routine,
                row->calls, size, seconds, row->served ? "served" : "passed on",
                *row->reason ? ": " : "", row->reason);
    }
    if (records.overflowed)
        fprintf(out, "hoist: further kinds of calls did not fit in this table\n");
}

static void print_name(FILE *out, const struct record *row)
{
    char size[SIZE_BYTES];
    format_size(row, size);
    fputs(row->routine, out);
    if (row->large_calls > 0)
        fprintf(out, " (%" PRId64 " large, up to %s: %s)", row->large_calls, size, row->reason);
    else if (*row->reason)
        fprintf(out, " (%s)", row->reason);
}

static bool is_large_and_passed_on(const struct record *row)
{
    return !row->served && row->large_calls > 0;
}

static void print_names(FILE *out, struct records records, bool only_large)
{
    const struct record *sorted[MOST_RECORDS];
    int named = 0;
    sort_by_time(records, sorted);
    for (int i = 0; i < records.count; i++) {
        if ((only_large && !is_large_and_passed_on(sorted[i])) || ++named > MOST_NAMES)
            continue;
        fputs(named > 1 ? ", " : "", out);
        print_name(out, sorted[i]);
    }
    if (named == 0)
        fputs("no KSP solve, and none of the dense routines that it can serve", out);
    else if (named > MOST_NAMES || records.overflowed)
        fputs(" and more", out);
}

static void print_report(FILE *out, struct records records, bool is_rank)
{
    const char *const here = is_rank ? " on rank 0" : "";
    bool missed_large = false;
    for (int i = 0; i < records.count; i++)
        missed_large |= is_large_and_passed_on(&records.rows[i]);
    if (report_is_requested() && records.count > 0)
        print_table(out, records, here);
    if (!hoist_run_has_served()) {
        fprintf(out, "hoist: Hoist served no call of %s%s. It saw ", program_invocation_short_name,
                covers_all_ranks ? "" : here);
        print_names(out, records, false);
        fputs(". See hoist run --help.\n", out);
    } else if (missed_large) {
        fprintf(out, "hoist: large calls of %s went past Hoist%s: ", program_invocation_short_name,
                here);
        print_names(out, records, true);
        fputs(report_is_requested() ? ".\n" : ". See hoist run --report.\n", out);
    }
}

__attribute__((constructor)) static void record_process(void)
{
    loading_process = getpid();
}

/* The report is written in one piece, so that other ranks' output does not break it. */
__attribute__((destructor)) static void report_at_exit(void)
{
    const long rank = read_job_rank();
    const struct records records = read_records();
    if (getpid() != loading_process || rank > 0 ||
        !(records.count > 0 || covers_all_ranks || is_the_whole_run()))
        return;
    char *text = NULL;
    size_t length = 0;
    FILE *const buffer = open_memstream(&text, &length);
    print_report(buffer ? buffer : stderr, records, rank == 0);
    if (buffer && fclose(buffer) == 0)
        fwrite(text, 1, length, stderr);
    free(text);
}
