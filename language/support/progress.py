"""Word from a long search. The command line shows it; elsewhere it is a log at the level INFO."""

import logging

PROGRESS = logging.getLogger("tradita.progress")
