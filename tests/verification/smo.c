/* Maximal-violating-pair SMO, as `smo INPUT OUTPUT [FAULT]`. FAULT is b, crash or hang. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int n, columns;
    double C;
    FILE *in = fopen(argv[1], "r");
    if (!in || fscanf(in, "%d %d %lf", &n, &columns, &C) != 3) return 1;
    double y[n], K[n][columns], alpha[n], gradient[n];
    for (int i = 0; i < n; i++) {
        if (fscanf(in, "%lf", &y[i]) != 1) return 1;
        for (int j = 0; j < columns; j++)
            if (fscanf(in, "%lf", &K[i][j]) != 1) return 1;
        alpha[i] = 0;
        gradient[i] = y[i];
    }
    char fault = argc > 3 ? argv[3][0] : 0;
    double b;
    for (;;) {
        int i = -1, j = -1;
        for (int k = 0; k < n; k++) {
            if (alpha[k] != (y[k] > 0 ? C : 0) && (i < 0 || gradient[k] > gradient[i])) i = k;
            if (alpha[k] != (y[k] > 0 ? 0 : C) && (j < 0 || gradient[k] < gradient[j])) j = k;
        }
        b = (gradient[i] + gradient[j]) / 2;
        if (gradient[i] - gradient[j] <= 1e-3) break;
        double curvature = K[i][i] + K[j][j] - 2 * K[i][j];
        if (curvature <= 0 && fault == 'c') abort();
        while (C > 1e4 && fault == 'h') fputs("still here\n", stdout);
        double end_i = y[i] > 0 ? C : 0, end_j = y[j] > 0 ? 0 : C;
        double room_i = fabs(end_i - alpha[i]), room_j = fabs(end_j - alpha[j]);
        double t = fmin(curvature > 0 ? (gradient[i] - gradient[j]) / curvature : INFINITY, fmin(room_i, room_j));
        alpha[i] = t == room_i ? end_i : alpha[i] + y[i] * t;
        alpha[j] = t == room_j ? end_j : alpha[j] - y[j] * t;
        for (int k = 0; k < n; k++) gradient[k] -= t * (K[i][k] - K[j][k]);
    }
    FILE *out = fopen(argv[2], "w");
    for (int i = 0; i < n; i++) fprintf(out, "%.17g\n", alpha[i]);
    fprintf(out, "%.17g\n", fault == 'b' ? -b : b);
    return fclose(out);
}
