// judge: lilypads --rows 1 --cols 1-2 --time-limit 10
// expect: ok
import java.util.*;
// A right Lilypads solution. Its one static table takes 160 MB of the 256 MB allowed.
public class Lilypads {
    static int[] table = new int[40_000_000];
    static int[] zigzag(int n, int start) {
        int[] order = new int[n]; order[0] = start; boolean low = start > 0;
        for (int k = 1, lo = 0, hi = n - 1; k < n; k++, low = !low) {
            if (lo == start) lo++;
            if (hi == start) hi--;
            order[k] = low ? lo++ : hi--;
        }
        return order;
    }
    public int[] traverse(int R, int C, int r0, int c0) {
        int k = 0;
        if (C == 1) for (int r : zigzag(R, r0)) { table[k++] = r; table[k++] = 0; }
        else for (int i = 0; i < R; i++, c0 = table[k - 1])
            for (int c : zigzag(C, c0)) { table[k++] = (r0 + i) % R; table[k++] = c; }
        return Arrays.copyOf(table, k);
    }
}
