/* Preloaded before the drop-in, this sends p?sygvx and p?hegvx straight to ScaLAPACK. The drop-in
 * then gets the calls that they make, so their tester judges p?syngst, which has no other. */
#include "signatures.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void call_stock(const struct invocation *call)
{
    Dl_info file;
    if (!dladdr(dlsym(RTLD_DEFAULT, "pdlapiv_"), &file))
        abort();
    void *library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    const void *address = dlsym(library, call_symbol(call));
    any_function function;
    memcpy(&function, &address, sizeof function);
    call_function(function, call);
    dlclose(library);
}

#define PARAMETER(field) TYPE_OF(field) field
#define INITIALIZER(field) .field = (field)
#define ENTRY(symbol, TYPE, WORK)                                                                  \
    HOIST_API void symbol(SYGVX_ARGUMENTS(PARAMETER, WORK));                                       \
    void symbol(SYGVX_ARGUMENTS(PARAMETER, WORK))                                                  \
    {                                                                                              \
        call_stock(&(struct invocation){SYGVX, TYPE, SYGVX_ARGUMENTS(INITIALIZER, WORK)});         \
    }

ENTRY(pssygvx_, HOIST_F32, REAL_WORK)
ENTRY(pdsygvx_, HOIST_F64, REAL_WORK)
ENTRY(pchegvx_, HOIST_C32, COMPLEX_WORK)
ENTRY(pzhegvx_, HOIST_C64, COMPLEX_WORK)
