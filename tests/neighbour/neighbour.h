#pragma once

/* -1 after a failure, which `is_mistaken` provokes. */
int neighbour_square(int number, int on_gpu, int is_mistaken);
/* How often its error handler has run. */
int neighbour_errors(void);
