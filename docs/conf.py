"""The configuration of the site, which `make docs` builds.

Nothing is executed while it is built. The figures and the tutorial's output are committed, `make gallery` renews
them, and tests/test_docs.py runs all the code that the pages show.
"""

import sys
from importlib.metadata import version as version_of
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "simulate"
release = version_of("boosting-consistency")
extensions = ["myst_nb", "sphinx.ext.autodoc", "docstrings", "sphinx_copybutton", "sphinx_gallery.gen_gallery"]
exclude_patterns = ["_build", "example", "examples", "auto_examples/**.ipynb", "sg_execution_times.rst"]
default_role = "code"

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
nb_execution_mode = "off"

add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "subsection_order": ["examples/basics", "examples/papers", "examples/lectures"],
    "within_subsection_order": "FileNameSortKey",
    "plot_gallery": "False",
    "remove_config_comments": True,
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
}

html_theme = "pydata_sphinx_theme"
html_title = "simulate"
html_show_copyright = False
html_show_sourcelink = False
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_sidebars = {"index": []}
