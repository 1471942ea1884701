"""Consistency experiments: as n grows, does a classifier's risk reach the Bayes risk?"""

from pathlib import Path

# In a checkout, conf/ and experiments/ stand beside this package; a wheel has them inside it.
if not (Path(__file__).parent / "conf").is_dir():
    __path__.append(str(Path(__file__).parent.parent))
