"""`python -m signrelu`."""

from signrelu.cli import main

raise SystemExit(main())
