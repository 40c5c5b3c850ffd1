// What the C++ programs share. xtask/src/bench/measure.rs describes what they read and print.
#include <chrono>
#include <cstdio>
#include <vector>

using Clock = std::chrono::steady_clock;

inline double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

struct Outcome {
    double seconds = 1e300;
    std::vector<double> answer;

    // Repeats a pass for 50 ms, and keeps it if it is the fastest so far.
    template <typename Pass>
    void compete(Pass pass) {
        const auto start = Clock::now();
        do {
            if (Outcome other = pass(); other.seconds < seconds) *this = other;
        } while (since(start) < 0.05);
    }

    void print() const {
        std::printf("%.17g\n", seconds);
        for (const double value : answer) std::printf("%.17g\n", value);
    }
};
