"""Sphinx's settings for the manual. `make docs` runs it on the pages that gather.py has laid out."""

import corank

project = html_title = "corank"
release = corank.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
highlight_language = "text"
smartquotes = False  # They would turn the two hyphens of a flag into a dash.

default_role = "literal"  # Docstrings put names in single backticks.
autodoc_class_signature = "separated"
# Results are made by functions, not by hand.
autodoc_default_options = {"exclude-members": "__init__,__new__", "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
maximum_signature_line_length = 100

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
