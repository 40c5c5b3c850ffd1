// The textbook RLS update in Eigen, in the fastest of its forms. xtask/src/bench/measure.rs describes what it reads
// and prints.
#define EIGEN_STACK_ALLOCATION_LIMIT 0
#include <Eigen/Core>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

using Clock = std::chrono::steady_clock;

struct Run {
    double seconds = 1e300;
    std::vector<double> weights;
};

static double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// Each row of `record` is the regressors and then the target. `LazyGain` picks the form of the product P x.
template <int N, bool LazyGain>
static void time_form(const std::vector<double>& record, int n, double forgetting, Run& best) {
    using Vector = Eigen::Matrix<double, N, 1>;
    using Matrix = Eigen::Matrix<double, N, N>;
    const double growth = 1 / forgetting;
    const auto first = Clock::now();
    do {
        Matrix p = 1e4 * Matrix::Identity(n, n);
        Vector w = Vector::Zero(n), px = w, gain = w;
        const auto start = Clock::now();
        for (size_t row = 0; row < record.size(); row += n + 1) {
            const Eigen::Map<const Vector> x(&record[row], n);
            if constexpr (LazyGain) {
                px.noalias() = p.lazyProduct(x);
            } else {
                px.noalias() = p * x;
            }
            gain = px * (1 / (forgetting + x.dot(px)));
            w += gain * (record[row + n] - w.dot(x));
            p = (p - gain.lazyProduct(px.transpose())) * growth;
        }
        const double seconds = since(start);
        if (seconds < best.seconds) best = {seconds, {w.data(), w.data() + n}};
    } while (since(first) < 0.05);
}

template <int... Sizes>
static void time_sizes(const std::vector<double>& record, int n, double forgetting, Run& best) {
    ((Sizes == n || Sizes == Eigen::Dynamic
          ? (time_form<Sizes, false>(record, n, forgetting, best), time_form<Sizes, true>(record, n, forgetting, best))
          : void()),
     ...);
}

int main(int argc, char** argv) {
    if (argc != 5) {
        std::fputs("usage: rls FILE rls REGRESSORS FORGETTING\n", stderr);
        return 2;
    }
    std::vector<double> record(std::filesystem::file_size(argv[1]) / sizeof(double));
    std::ifstream(argv[1], std::ios::binary).read(reinterpret_cast<char*>(record.data()), record.size() * sizeof(double));
    Run best;
    time_sizes<Eigen::Dynamic, FIXED_SIZES>(record, std::stoi(argv[3]), std::stod(argv[4]), best);
    std::printf("%.17g\n", best.seconds);
    for (const double weight : best.weights) std::printf("%.17g\n", weight);
}
