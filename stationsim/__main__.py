import sys

from stationsim.cli import main

sys.exit(main())
