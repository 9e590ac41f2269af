"""A t-SNE picture tears a spiral into islands. Mend it, and get the figure and the words for a paper."""

import numpy as np
from sklearn.manifold import TSNE

import corank

random = np.random.default_rng(0)
turns = 3 * np.pi * random.random(200)
data = np.column_stack([np.cos(turns), np.sin(turns), 0.3 * turns]) + random.normal(scale=0.02, size=(200, 3))
torn = TSNE(perplexity=5, init="random", max_iter=300, random_state=0).fit_transform(data)

mended = corank.draw(data, start=torn)
print(mended)
print(f"\nCaption: {mended.caption()}\n\nMethods: {mended.methods()}")
corank.plot.findings(mended)[0].figure.savefig("before_and_after.png")
