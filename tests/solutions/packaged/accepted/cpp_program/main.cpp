#include <cstdio>

void print_coins(int R, int C);

int main() {
    int R, C;
    scanf("%d %d", &R, &C);
    printf("{");
    if (R % 2 || C % 2) print_coins(R, C);
    puts("}");
}
