// judge: collect-all-coins --rows 1-3 --cols 1-3
// expect: ok
public class CollectAllCoins {
    static int[] order(int R, int C) {
        if (R % 2 == 0 && C % 2 == 0) return new int[0];
        boolean t = C % 2 == 0; int L = t ? C : R, W = t ? R : C, n = 0; int[] a = new int[R * C];
        for (int l = 0; l < L; l++) for (int s = 0; s < (l > 0 ? 2 : 1); s++)
            for (int p = s; p < W; p += l > 0 ? 2 : 1) a[n++] = t ? p * C + l : l * C + p;
        return a;
    }
    private int[] collect(int R, int C) { return order(R, C); }
}
