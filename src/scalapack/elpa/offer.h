/* One call of an ELPA solver, as the exported functions hand it on. */
#ifndef HOIST_SCALAPACK_ELPA_OFFER_H
#define HOIST_SCALAPACK_ELPA_OFFER_H

#include "call.h"

/* What is known of one exported symbol. */
struct elpa_entry {
    const char *symbol;
    const char *name; /* the same in all languages and releases, such as "elpa_eigenvectors_dc" */
    hoist_type type;
    _Atomic(any_function) real; /* ELPA's own, once it has been found */
};

/* The arguments have ELPA's names. Those that a solver lacks are NULL. */
struct elpa_call {
    struct elpa_entry *entry;
    void *handle;
    void *a, *b, *ev, *q;
    bool is_already_decomposed;
    int *error; /* optional */
};

/* What a call's entry keeps while ELPA runs it. */
struct elpa_attempt {
    bool is_nested, large;
    int order;
    double begun;
    char reason[160]; /* why it is passed on */
};

/* Returns NULL if Hoist has served the call. Otherwise the caller is to run ELPA's own function,
 * which this returns, and then elpa_passed_on. */
any_function elpa_offer(const struct elpa_call *call, struct elpa_attempt *attempt);
void elpa_passed_on(const struct elpa_call *call, const struct elpa_attempt *attempt);

#endif
