"""The built-in puzzles. Each folder holds the same files:

- `__init__`: rules, standard domain and versions.
- `construction`: the answer in closed form, and which sizes have none. The proofs are about this.
- `solver`: `solve(R, C, indices)` evaluates the construction with NumPy, for a batch of answers.
- `validator`: the plain replay that explains the first illegal move, and the certificate check.
- `kernel`: the compiled replay for sweeps, written separately from the plain one.
- `search`: the compiled complete search that counts the answers of small grids.
- `view.js`: how the dashboard draws the puzzle.

Contest packages carry a copy of `validator`, so it keeps to Python 3.8.
"""
