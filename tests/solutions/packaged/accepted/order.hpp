#include <cstdio>
#include <vector>

inline std::vector<long long> order(long long R, long long C) {
    std::vector<long long> coins;
    if (R % 2 == 0 && C % 2 == 0) return coins;
    long long lines = C % 2 ? R : C, length = C % 2 ? C : R;
    for (int line = 0; line < lines; line++)
        for (int first = 0; first < (line ? 2 : 1); first++)
            for (int x = first; x < length; x += line ? 2 : 1)
                coins.push_back(C % 2 ? line * C + x : x * C + line);
    return coins;
}
