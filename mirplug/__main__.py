"""`python -m mirplug`."""

import sys

from mirplug.cli.main import main

sys.exit(main())
