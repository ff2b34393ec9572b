// Run the Lilypads class on every instance up to SIDE × SIDE, on CORES cores, and check nothing.
public class Loop {
    static volatile int[] last;  // Keeps the compiler from dropping the work.

    public static void main(String[] words) {
        int side = Integer.parseInt(words[0]), cores = Integer.parseInt(words[1]);
        java.util.stream.IntStream.range(0, cores).forEach(core -> new Thread(() -> {
            for (int R = 1, size = 0; R <= side; R++)
                for (int C = 1; C <= side; C++)
                    if ((R + size++) % cores == core)
                        for (int start = 0; start < R * C; start++)
                            last = new Lilypads().traverse(R, C, start / C, start % C);
        }).start());
    }
}
