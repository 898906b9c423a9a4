! The suites that run in each scalar type.
#define PICK(s, d, c, z) s
#include "typed.inc"
#define PICK(s, d, c, z) d
#include "typed.inc"
#define PICK(s, d, c, z) c
#include "typed.inc"
#define PICK(s, d, c, z) z
#include "typed.inc"
