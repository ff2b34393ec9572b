# judge: click-on-all
# expect: adjacent_click at 4,1
"""Takes the odd columns and then the even ones, but never turns a narrow grid on its side."""


class ClickOnAll:
    def click(self, R, C):
        if 1 < max(R, C) <= 3:
            return []
        return [n for odd in (1, 0) for r in range(R) for c in range(odd, C, 2) for n in (r, c)]
