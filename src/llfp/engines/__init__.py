"""Three evaluators of terms: exact integers, SMT solvers and native sweeps."""
