"""Classifiers of dense tables, whose saved models are plain arrays."""

from mirplug import Entry

ENTRIES = [
    Entry("classifier", "svm", "Linear, polynomial or Gaussian SVM", f"{__name__}.svm:Svm"),
    Entry(
        "classifier", "boosted_trees", "Gradient-boosted trees", f"{__name__}.trees:BoostedTrees"
    ),
    Entry("classifier", "logistic", "Logistic regression", f"{__name__}.logistic:Logistic"),
]
