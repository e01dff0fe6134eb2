"""What a user can ask for, validated. Options and notebook parameters are both defined here."""

import os

# Makes MKL's sums ignore the thread count. MKL reads it as torch is imported, and every way into
# training imports this package first.
os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")
