/* The speed limit: UCB1 and Thompson sampling on Bernoulli arms, as plain C loops.
 * Usage: plain_loops ucb|thompson ARMS ROUNDS. Prints CPU nanoseconds per round, then the regret. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t weyl = 1;
static double edge[257], height[257];

static inline uint64_t word(void) { /* SplitMix64 */
    uint64_t z = weyl += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

static inline double uniform(void) { return (word() >> 11) * 0x1p-53; }

static void build_ziggurat(void) {
    double area = 0.00492867323399;
    edge[1] = 3.6541528853610088, edge[0] = area * exp(edge[1] * edge[1] / 2);
    for (int i = 1; i < 255; i++) edge[i + 1] = sqrt(-2 * log(area / edge[i] + exp(-edge[i] * edge[i] / 2)));
    for (int i = 0; i < 257; i++) height[i] = exp(-edge[i] * edge[i] / 2);
}

static inline double normal(void) {
    for (;;) {
        uint64_t bits = word();
        int i = bits & 255;
        double x = (int64_t)bits * 0x1p-63 * edge[i], excess;
        if (fabs(x) < edge[i + 1]) return x;
        if (i == 0) {
            do excess = -log1p(-uniform()) / edge[1];
            while (-2 * log1p(-uniform()) < excess * excess);
            return copysign(edge[1] + excess, x);
        }
        if (height[i] + uniform() * (height[i + 1] - height[i]) < exp(-x * x / 2)) return x;
    }
}

static inline double gamma_draw(double shape) { /* Marsaglia and Tsang */
    double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double x = normal(), v = 1 + c * x, u = uniform();
        if (v <= 0) continue;
        v = v * v * v;
        if (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v))) return d * v;
    }
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int thompson = !strcmp(argv[1], "thompson"), arms = atoi(argv[2]);
    long rounds = atol(argv[3]);
    double means[arms], pulls[arms], totals[arms], average[arms], width[arms], regret = 0;
    for (int a = 0; a < arms; a++) means[a] = 0.1 + 0.8 * a / (arms - 1), pulls[a] = totals[a] = 0;
    build_ziggurat();
    clock_t began = clock();
    for (long t = 0; t < rounds; t++) {
        int best = 0;
        double highest = -1;
        if (thompson) {
            for (int a = 0; a < arms; a++) {
                double x = gamma_draw(1 + totals[a]), draw = x / (x + gamma_draw(1 + pulls[a] - totals[a]));
                if (draw > highest) highest = draw, best = a;
            }
        } else if (t < arms) {
            best = t;
        } else {
            double level = sqrt(2 * log(t));
            for (int a = 0; a < arms; a++) {
                double bound = average[a] + level * width[a];
                if (bound > highest) {
                    highest = bound, best = a;
                    __asm__ volatile(""); /* Keeps the branch: conditional moves make the loop 3 times slower. */
                }
            }
        }
        pulls[best] += 1, totals[best] += uniform() < means[best], regret += 0.9 - means[best];
        average[best] = totals[best] / pulls[best], width[best] = 1 / sqrt(pulls[best]);
    }
    printf("%f %f\n", 1e9 * (clock() - began) / CLOCKS_PER_SEC / rounds, regret);
}
