"""Sphinx's settings for the manual. `make docs` runs it on the pages that gather.py has laid out."""

import corank

project = html_title = "corank"
release = corank.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4
highlight_language = "text"
smartquotes_action = "D"  # Dashes only, since quotes in docstrings are Python's.

default_role = "literal"  # Docstrings put names in single backticks.
autodoc_class_signature = "separated"
autodoc_default_options = {"undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False  # It would repeat an entry such as "a, b" for each name.
napoleon_use_rtype = False
napoleon_attr_annotations = False  # They would name private modules.
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
