/* Prints the nanoseconds of one step of the exported model.h, and its last output so that no step is left out. */
#include <stdio.h>
#include <time.h>

#include "model.h"

enum { STEPS = 1000000 };

int main(void)
{
    model_state state;
    double u[MODEL_INPUTS] = {0}, y[MODEL_OUTPUTS];
    model_init(&state, u);
    const clock_t start = clock();
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < MODEL_INPUTS; i++) u[i] = (step >> i & 15) / 8.0 - 1;
        model_step(&state, u, y);
    }
    printf("%g %g\n", 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / STEPS, y[0]);
    return 0;
}
