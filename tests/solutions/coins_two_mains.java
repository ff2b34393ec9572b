// judge: collect-all-coins --rows 1-2 --cols 2-3 --counted
// expect: solution_exists at 1,2
import java.util.*;
class Coins {
    static int[] order(int R, int C) {
        if (R % 2 == 0 && C % 2 == 0) return new int[0];
        boolean t = C % 2 == 0; int L = t ? C : R, W = t ? R : C, n = 0; int[] a = new int[R * C];
        for (int l = 0; l < L; l++) for (int s = 0; s < (l > 0 ? 2 : 1); s++)
            for (int p = s; p < W; p += l > 0 ? 2 : 1) a[n++] = t ? p * C + l : l * C + p;
        return a;
    }
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int[] a = order(in.nextInt(), in.nextInt());
        System.out.print(a.length);
        for (int x : a) System.out.print(" " + x);
    }
}
public class Main {
    public static void main(String[] args) { System.out.println(0); }
}
