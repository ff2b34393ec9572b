package contest.round1;

class CollectAllCoins {
    long[] collect(int R, int C) {
        System.out.println("thinking");
        if (R % 2 == 0 && C % 2 == 0) return new long[0];
        int lines = C % 2 == 1 ? R : C, length = R * C / lines, n = 0;
        long[] coins = new long[R * C];
        for (int line = 0; line < lines; line++)
            for (int first = 0; first < (line > 0 ? 2 : 1); first++)
                for (int x = first; x < length; x += line > 0 ? 2 : 1)
                    coins[n++] = C % 2 == 1 ? line * C + x : x * C + line;
        return coins;
    }
}
