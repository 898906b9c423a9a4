/* The matrices of a dense call, and how an owner reaches the parts that its guests hold. The owners
 * run the algorithm. Their guests sleep until they are asked to send or receive their part of some
 * rectangle, or to report progress. */
#ifndef HOIST_DENSE_LAYOUT_OPERANDS_H
#define HOIST_DENSE_LAYOUT_OPERANDS_H

#include "dense/layout/tiles.h"
#include "dist/context/context.h"

enum { MOST_OPERANDS = 3 };

struct operands {
    hoist_context *context;
    int count;
    struct tiles
        tiles[MOST_OPERANDS]; /* this rank's view of each; its `operand` is its place here */
    double progress[2]; /* the shares of the call at which the present stage begins and ends */
};

/* On an owner: has the team copy its parts of `part`, a rectangle of an operand, to or from the
 * places in team->parts. Each part is packed as it is stored. */
void operands_move(const struct operands *operands, const struct tiles *part, bool up,
                   struct gpu_queue *queue);

/* On an owner: runs the team's progress callbacks, given the share of the stage that is done. */
void operands_report(const struct operands *operands, double done);

/* Owners call this when they have finished, and guests at once. */
void operands_serve(const struct operands *operands);

#endif
