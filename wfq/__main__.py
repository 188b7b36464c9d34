"""`python -m wfq` is the `wfq` command."""

from wfq.cli.main import main

raise SystemExit(main())
