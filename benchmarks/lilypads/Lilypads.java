// A correct Lilypads class, written as in a contest and not tuned.
public class Lilypads {
    // Visit 0..n-1 from start, taking the two free ends in turn.
    int[] zigzag(int n, int start) {
        int[] order = new int[n];
        order[0] = start;
        boolean low = start > 0;
        for (int i = 1, lo = 0, hi = n - 1; i < n; i++, low = !low) {
            if (lo == start) lo++;
            if (hi == start) hi--;
            order[i] = low ? lo++ : hi--;
        }
        return order;
    }

    public int[] traverse(int R, int C, int r0, int c0) {
        int[] answer = new int[2 * R * C];
        int k = 0;
        if (C == 1) {
            for (int r : zigzag(R, r0)) answer[2 * k++] = r;
            return answer;
        }
        for (int i = 0; i < R; i++, c0 = answer[k - 1]) {
            for (int c : zigzag(C, c0)) {
                answer[k++] = (r0 + i) % R;
                answer[k++] = c;
            }
        }
        return answer;
    }
}
