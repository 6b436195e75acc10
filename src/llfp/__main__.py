import sys

from llfp.cli import main

sys.exit(main())
