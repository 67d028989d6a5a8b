"""Build the manual as a site: sphinx-build -W docs build/site"""

from importlib.metadata import version as version_of

from pygments.lexers.special import TextLexer
from sphinx.highlighting import lexers

project = "Tradita"
release = version_of("tradita")
extensions = ["myst_parser"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
lexers["csv"] = TextLexer()
