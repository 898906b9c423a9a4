! The suites that run in each scalar type.
#define PICK(s, d, c, z) s
#include "typed.finc"
#define PICK(s, d, c, z) d
#include "typed.finc"
#define PICK(s, d, c, z) c
#include "typed.finc"
#define PICK(s, d, c, z) z
#include "typed.finc"
