// It compiles as C++11, but clashes with std::data from C++17 on.
#include <array>
#include <cstdio>
using namespace std;

int data[4];

int main() { printf("%d\n", data[0]); }
