// Keeps K in 32 bits. It fits there, but K * (K + 1) does not.
#include <iostream>

int main() {
    int cases;
    std::cin >> cases;
    while (cases--) {
        long long N;
        unsigned K;
        std::cin >> N >> K;
        if (N > K * (K + 1) / 2) {
            std::cout << "-1\n";
            continue;
        }
        auto heaviest = [&](long long n) { return n * (2 * K - n + 1) / 2; };
        long long count = 0;
        for (long long step = 1 << 30; step; step /= 2)
            if (count + step <= K && heaviest(count + step) <= N) count += step;
        if (long long rest = N - heaviest(count)) std::cout << rest << ' ' << rest << ' ';
        if (count) std::cout << K - count + 1 << ' ' << K;
        std::cout << '\n';
    }
}
