import sys

from sightlore.cli import main

sys.exit(main())
