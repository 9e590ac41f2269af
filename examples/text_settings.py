"""Choose t-SNE's perplexity for texts, judged under cosine. UMAP's n_neighbors is searched in the same way.

The texts are drawn from made-up topics so that this runs anywhere.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV

import corank

random = np.random.default_rng(0)
words = [f"word{number}" for number in range(400)]
topics = random.dirichlet(np.full(len(words), 0.1), size=6)
texts = [" ".join(random.choice(words, 40, p=topics[number % 6])) for number in range(240)]
vectors = TfidfVectorizer().fit_transform(texts)

# A map is judged on the points that it shows, so the one split holds every row on both sides.
everything = np.arange(len(texts))
search = GridSearchCV(
    TSNE(metric="cosine", init="random", max_iter=400, random_state=0),
    {"perplexity": [2, 10, 50]},
    scoring=corank.scorer("auc_log_rnx", metric="cosine"),
    cv=[(everything, everything)],
).fit(vectors)

for settings, score in zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True):
    print(settings, f"{score:.3f}")
print("Best:", search.best_params_)
