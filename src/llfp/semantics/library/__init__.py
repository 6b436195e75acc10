"""The C library: `<math.h>`, `<fenv.h>` and a few more functions."""
