// Keeps a hop in 32 bits.
#include <algorithm>
#include <iostream>
#include <string>

int main() {
    int cases;
    std::cin >> cases;
    for (int number = 1; number <= cases; number++) {
        long long A, B, K;
        std::cin >> A >> B >> K;
        std::string hops;
        for (int count = 0; A != B && count < 20; count++) {
            int hop = std::max(-K, std::min(K, B - A));
            if (A + hop == 0) hop -= hop > 0 ? 1 : -1;
            hops += " " + std::to_string(hop);
            A += hop;
        }
        std::cout << "Case #" << number << ":" << (A == B ? hops : " IMPOSSIBLE") << "\n";
    }
}
