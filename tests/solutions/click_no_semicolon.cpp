// judge: click-on-all
// expect: compile_error
struct ClickOnAll {
    int click(int R, int C) { return {} }
};
