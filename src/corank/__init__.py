"""How far to trust a t-SNE, UMAP or PCA picture: in words, and by neighborhood measures at every k.

>>> print(corank.diagnose(data, embedding))
>>> print(corank.analyze(data, embedding))
"""

import lazy_loader

# The stub lists the public names. They load on first use, so that `corank --help` need not import NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
