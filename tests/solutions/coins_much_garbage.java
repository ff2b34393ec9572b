// judge: collect-all-coins --rows 1 --cols 1-3 --time-limit 10
// expect: ok
// In a package, with a method that is not public. It makes garbage, and holds 180 MB at once.
package srm.div2;

import java.util.stream.IntStream;

public class CollectAllCoins {
    static int[] scratch;

    int[] collect(int R, int C) {
        if (C == 2) for (int i = 0; i < 600; i++) scratch = new int[250_000];
        if (C == 3) scratch = new int[45_000_000];
        System.out.println("debugging");
        return IntStream.range(0, C).toArray();
    }
}
